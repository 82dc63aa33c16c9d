"""`satfolio check`, which runs the workers' proof checker in this process."""

import contextlib
import sys
from argparse import Namespace
from io import BufferedReader
from typing import cast

from satfolio_client.proof_formats import PROOF_FORMATS
from satfolio_server.cli.terminal import open_input, to_json, warn
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import InputError, LimitError, SettingsError
from satfolio_server.formula import memory_file
from satfolio_server.formula.compression import unpacked_blocks
from satfolio_server.formula.dimacs import read_dimacs
from satfolio_server.formula.shape import Limits
from satfolio_server.formula.stored import map_formula
from satfolio_server.proofs.formats import ProofFormat, WrongProofError
from satfolio_server.proofs.verification import verify

NOT_VERIFIED = 3


def run(arguments: Namespace, settings: Settings) -> int:
    if arguments.file == arguments.proof == "-":
        raise SettingsError("only one of FILE and PROOF can be standard input")
    limits = Limits(settings.max_variables, settings.max_unpacked, sys.maxsize, settings.max_expansion)
    format = ProofFormat(PROOF_FORMATS[arguments.proof_format]) if arguments.proof_format else None
    with contextlib.ExitStack() as files:
        text = cast(BufferedReader, files.enter_context(open_input(arguments.file)))
        proof = cast(BufferedReader, files.enter_context(open_input(arguments.proof)))
        stored = files.enter_context(open(memory_file.create(), "rb")).fileno()
        warn(read_dimacs(text, stored, limits, arguments.relaxed, arguments.assume).warnings)
        try:
            verify(map_formula(stored), unpacked_blocks(proof, Limits(0, sys.maxsize, 0, sys.maxsize)), format)
            fault = None
        except (WrongProofError, InputError) as error:
            fault = str(error)
        except MemoryError:
            raise LimitError("there is not enough memory to check the proof") from None
    if arguments.json:
        print(to_json({"verified": not fault, "fault": fault}))
    else:
        print(f"c the proof is wrong: {fault}\ns NOT VERIFIED" if fault else "s VERIFIED")
    return NOT_VERIFIED if fault else 0
