"""The two checkers, each given a path without the endings .cnf and .lrat."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from satfolio_server.formula import memory_file
from satfolio_server.formula.compression import BLOCK_BYTES
from satfolio_server.formula.dimacs import read_dimacs
from satfolio_server.formula.shape import Limits
from satfolio_server.formula.stored import map_formula
from satfolio_server.proofs.formats import WrongProofError
from satfolio_server.proofs.verification import verify

_LIMITS = Limits(2**27, sys.maxsize, sys.maxsize)


def lean_accepts(lean: str, paths: Sequence[Path]) -> list[bool]:
    command = [lean, "--run", Path(__file__).with_name("Check.lean"), *paths]
    return [word == b"true" for word in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()]


def we_accept(path: Path) -> bool:
    """What `satfolio check` does once it has started."""
    with (
        open(memory_file.create(), "rb") as stored,
        path.with_suffix(".cnf").open("rb") as formula,
        path.with_suffix(".lrat").open("rb") as proof,
    ):
        read_dimacs(formula, stored.fileno(), _LIMITS, relaxed=False)
        try:
            verify(map_formula(stored.fileno()), iter(lambda: proof.read(BLOCK_BYTES), b""))
        except WrongProofError:
            return False
        return True
