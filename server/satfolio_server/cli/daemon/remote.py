"""Connects to a daemon as the command line says."""

import contextlib
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from satfolio_client import Client, SatfolioError, SolveOptions, Tls
from satfolio_server.errors import UserError


@contextlib.contextmanager
def connected(arguments: Namespace) -> Iterator[Client]:
    token = arguments.token_file.read_text("utf-8-sig", "replace") if arguments.token_file else None
    token = (token or os.environ.get("SATFOLIO_TOKEN", "")).strip()
    try:
        with Client(arguments.server, token=token, tls=tls_of(arguments)) as client:
            yield client
    except SatfolioError as error:
        raise UserError(str(error)) from None


def tls_of(arguments: Namespace) -> Tls | bool | None:
    files = arguments.ca, arguments.client_cert, arguments.client_key
    return Tls(*files) if any(files) else arguments.tls


def formula_named(name: str) -> Path | BinaryIO:
    return sys.stdin.buffer if name == "-" else Path(name)


def solve_options(arguments: Namespace) -> SolveOptions:
    return SolveOptions(
        solver=arguments.solver,
        relaxed=arguments.relaxed,
        assumptions=arguments.assume,
        core=arguments.core,
        cores=arguments.cores,
    )
