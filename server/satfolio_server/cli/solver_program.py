"""`satfolio-solver` as the whole product installs it: the client's program, which can then also solve here."""

import os
from typing import TYPE_CHECKING

from satfolio_client.errors import SatfolioError
from satfolio_client.program import main as program
from satfolio_client.program.arguments import Arguments
from satfolio_client.program.proof_file import proof_format

if TYPE_CHECKING:
    from satfolio_client import Result
    from satfolio_client.proofs import ProofTarget


def main() -> None:
    program.main(_solve_here)


def _solve_here(given: Arguments, proof: "ProofTarget | None") -> "Result":
    """As `satfolio solve` does, with the settings of the environment."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import asyncio
    from argparse import Namespace

    from satfolio_models.errors import DataError
    from satfolio_server.cli.solving.solve import solve_here
    from satfolio_server.configuration.loading import load_settings
    from satfolio_server.errors import UserError

    arguments = Namespace(timeout=given.timeout, relaxed=given.relaxed or given.force, check=given.check, cores=1)
    arguments.proof, arguments.proof_format = proof, proof_format(given)
    try:
        return asyncio.run(solve_here(given.file, arguments, load_settings({}, os.environ), None))
    except (UserError, DataError) as error:
        raise SatfolioError(str(error)) from None
