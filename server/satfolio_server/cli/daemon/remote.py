"""Connects to a daemon as the command line says."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from satfolio_client import Client, SatfolioError, SolveOptions, Tls, environment
from satfolio_server.errors import UserError


@contextlib.contextmanager
def connected(arguments: Namespace) -> Iterator[Client]:
    with as_user_errors(), Client(arguments.server, token=token_of(arguments), tls=tls_of(arguments)) as client:
        yield client


@contextlib.contextmanager
def as_user_errors() -> Iterator[None]:
    try:
        yield
    except SatfolioError as error:
        raise UserError(str(error)) from None


def token_of(arguments: Namespace) -> str:
    if not arguments.token_file:
        return environment.variable(environment.TOKEN) or ""
    token: str = arguments.token_file.read_text("utf-8-sig", "replace").strip()
    if not token:
        raise UserError(f"{arguments.token_file} holds no token")
    return token


def tls_of(arguments: Namespace) -> Tls | bool | None:
    files = [getattr(arguments, name) or environment.variable(other) for name, other in environment.TLS_FILES.items()]
    return Tls(*files) if any(files) and arguments.tls is not False else arguments.tls


def formula_named(name: str) -> Path | BinaryIO:
    return sys.stdin.buffer if name == "-" else Path(name)


def solve_options(arguments: Namespace) -> SolveOptions:
    return SolveOptions(
        solver=arguments.solver,
        relaxed=arguments.relaxed,
        assumptions=arguments.assume,
        core=arguments.core,
        cores=arguments.cores,
        check=arguments.check,
        proof_format=arguments.proof_format,
    )
