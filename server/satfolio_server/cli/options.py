"""What the declarations of subcommands share. Like them, it imports nothing heavy, so that `--help` is quick."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from typing import Any

from satfolio_server.configuration.settings import DECLARATIONS, flag_name, variable_name
from satfolio_server.errors import SettingsError

ONE_REQUEST = [
    name for name, setting in DECLARATIONS.items() if not setting.daemon_only and name not in ("workers", "max_proof")
]
"""The settings that bear on any work with one formula in this process."""


def command(commands: Any, module: str, summary: str, used_settings: Iterable[str] | None = None) -> ArgumentParser:
    """Declares the command that `run` in this module of cli/ carries out.

    The module's last word names the command: `training.bundle_show` is the `show` of `satfolio bundle`.
    """
    parser = subparser(commands, module.replace("_", ".").rpartition(".")[2], summary)
    parser.set_defaults(module=f"{__package__}.{module}")
    if used_settings is not None:
        _add_settings(parser, used_settings)
    return parser


def subparser(commands: Any, name: str, summary: str) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
    return parser


def refuse_flags(arguments: Namespace, names: Iterable[str], reason: str) -> None:
    """Raises if one of these options was given where it would have no effect. Their default must be None."""
    for name in names:
        if (value := getattr(arguments, name, None)) is not None:
            raise SettingsError(f"{flag_name(f'no_{name}' if value is False else name)} {reason}")


def checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """argparse shows the message of an ArgumentTypeError only."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return convert


def _add_settings(parser: ArgumentParser, names: Iterable[str]) -> None:
    group = parser.add_argument_group("settings", "Each is also a variable, and a key of the configuration file.")
    group.add_argument(
        "--config",
        metavar="FILE",
        help=f"Read settings and solver programs from this TOML file [{variable_name('config')}]",
    )
    for name in names:
        setting = DECLARATIONS[name]
        text = f"{setting.help}. Default: {setting.default.strip('()')} [{variable_name(name)}]"
        if setting.placeholder:
            group.add_argument(flag_name(name), metavar=setting.placeholder, help=text)
        else:
            group.add_argument(flag_name(name), action="store_const", const="true", help=text)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_relaxed(parser: ArgumentParser) -> None:
    parser.add_argument("--relaxed", action="store_true", help="read a file that seems to be cut short")


def add_groups(parser: ArgumentParser) -> None:
    parser.add_argument("--groups", default="all", metavar="A,B", help="use only these feature groups (default: all)")
