"""Runs the program. Tools start it once for every formula, so it imports little, and only when it must."""

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from satfolio_client import environment
from satfolio_client.errors import SatfolioError
from satfolio_client.program.arguments import USAGE, Arguments, UsageError
from satfolio_client.program.competition import exit_code, print_verdict
from satfolio_client.program.proof_file import proof_format, proof_target
from satfolio_client.streams import guard_standard_streams

if TYPE_CHECKING:
    from satfolio_client.proofs import ProofTarget
    from satfolio_client.results import Result

Solve = Callable[[Arguments, "ProofTarget | None"], "Result"]

_ERROR, _INTERRUPTED, _BROKEN_PIPE = 1, 130, 141


def main(solve_here: Solve | None = None) -> NoReturn:
    """The whole product passes `solve_here`. The client alone has no solver."""
    guard_standard_streams()
    try:
        code = _run(Arguments(sys.argv[1:]), solve_here)
        sys.stdout.flush()
    except BrokenPipeError:
        code = _BROKEN_PIPE
    except (UsageError, SatfolioError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"satfolio-solver: {cause}", file=sys.stderr, flush=True)
        code = _ERROR
    except KeyboardInterrupt:
        code = _INTERRUPTED
    os._exit(code)  # Nothing is left open, and an orderly exit takes longer than a small solve.


def _run(arguments: Arguments, solve_here: Solve | None) -> int:
    if arguments.help or arguments.version:
        from importlib.metadata import version

        print(USAGE.rstrip() if arguments.help else version("satfolio" if solve_here else "satfolio-client"))
        return 0
    solve = _ask_daemon if environment.variable(environment.SERVER) else solve_here
    if not solve:
        raise UsageError(f"only the client is installed, so {environment.SERVER} must name a daemon")
    with proof_target(arguments) as proof:
        result = solve(arguments, proof)
    if not arguments.quiet:
        _print_comments(result)
    print_verdict(result, arguments.witness)
    return exit_code(result)


def _ask_daemon(arguments: Arguments, proof: "ProofTarget | None") -> "Result":
    gc.disable()  # Imports would keep stopping to look for garbage.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its log repeats our message at each retry.
    sys.modules["grpc.aio"] = type(sys)("grpc.aio")  # gRPC would import its asyncio API, a tenth of our start-up.
    from pathlib import Path

    from satfolio_client.client import Client
    from satfolio_client.options import NO_TIMEOUT

    return Client.from_environment().solve(
        sys.stdin.buffer if arguments.file == "-" else Path(arguments.file),
        arguments.timeout or NO_TIMEOUT,
        proof=proof,
        proof_format=proof_format(arguments),
        check=arguments.check,
        relaxed=arguments.relaxed or arguments.force,
    )


def _print_comments(result: "Result") -> None:
    for warning in result.warnings:
        if result.reason or not warning.endswith("(max-timeout)"):  # Without a time limit, that one always comes.
            print(f"c warning: {warning}")
    cause = f"no answer ({result.reason.name.lower()})" if result.reason else f"answered by {result.solver}"
    print(f"c satfolio: {cause} in {result.seconds:.4f} s{', checked' * result.checked}")
