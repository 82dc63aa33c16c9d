"""Sends one request to a daemon."""

from argparse import Namespace
from collections.abc import Callable
from typing import BinaryIO, TypeVar

from satfolio_client import Client, SatfolioError
from satfolio_server.cli.terminal import open_input
from satfolio_server.errors import UserError

Reply = TypeVar("Reply")


def ask_daemon(arguments: Namespace, ask: Callable[[Client, BinaryIO], Reply]) -> Reply:
    with open_input(arguments.file) as file, Client(arguments.server) as client:
        try:
            return ask(client, file)
        except SatfolioError as error:
            raise UserError(str(error)) from None
