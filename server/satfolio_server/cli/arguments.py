"""The command line."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from satfolio_client import environment
from satfolio_client.proof_formats import PROOF_FORMATS
from satfolio_server.cli.options import (
    ONE_REQUEST,
    add_groups,
    add_json,
    add_relaxed,
    checked,
    command,
    refuse_flags,
    subparser,
)
from satfolio_server.configuration import settings
from satfolio_server.configuration.settings import DECLARATIONS, flag_name
from satfolio_server.errors import SettingsError

_FORMULA = "DIMACS CNF, plain or compressed; - for standard input"
_JOB = "the job's id, as `job submit` printed it"
_LOCAL_DAEMON = DECLARATIONS["listen"].default


def build_parser(wanted: str = "") -> ArgumentParser:
    """`solve` is run most and is the quickest, so if it is the wanted command, it pays for no other."""
    parser = ArgumentParser(prog="satfolio", description="A SAT solving service that picks a solver for each formula.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_solve(commands)
    if wanted != "solve":
        command(commands, "daemon.serve", "run the daemon", DECLARATIONS)
    if wanted not in ("solve", "serve"):  # The daemon imports nothing of the training tool.
        _add_others(commands)
    return parser


def check_flags(arguments: Namespace) -> None:
    """Refuses options that would be ignored, given the others."""
    for name, value in vars(arguments).items():
        if value == "" and name not in ("file", "id", "a", "b"):  # Most often a shell variable that is not set.
            raise SettingsError(f"{flag_name(name)} needs a value that is not empty")
    if "server" not in arguments:
        return
    if not getattr(arguments, "proof", True):
        refuse_flags(arguments, ["proof_format"], "has no effect without --proof")
    if arguments.server:
        given = "--server" if arguments.server != environment.variable(environment.SERVER) else environment.SERVER
        reason = f"has no effect with {given}: the daemon has its own settings, which `satfolio serve` takes"
        refuse_flags(arguments, ["config", *DECLARATIONS], reason)
    else:
        refuse_flags(arguments, ["token_file", "tls", *environment.TLS_FILES], "has no effect without --server")
    if arguments.tls is False:
        refuse_flags(arguments, environment.TLS_FILES, "has no effect with --no-tls")


def _add_others(commands: Any) -> None:
    from satfolio_server.cli.training.arguments import add_bundle_file_commands, add_training_commands

    explain = command(
        commands, "solving.explain", "show features, predictions and the plan, without solving", ONE_REQUEST
    )
    _add_formula(explain)
    _add_timeout(explain)
    _add_connection(explain, None)

    features = command(
        commands, "solving.features", "compute a formula's features", [n for n in ONE_REQUEST if n != "bundle"]
    )
    _add_formula(features)
    add_groups(features)

    summary = "check a DRAT or LRAT proof; exit with 0 if it refutes the formula, and 3 if not"
    check = command(commands, "solving.check", summary, ["max_unpacked", "max_expansion", "max_variables"])
    _add_formula(check)
    check.add_argument("proof", metavar="PROOF", help="text or binary, plain or compressed; - for standard input")
    _add_assumptions(check, "the proof is of the formula with these literals as its last unit clauses")
    _add_proof_format(check, "judged by the content")

    add_json(command(commands, "solving.solvers", "list the solvers", []))
    add_training_commands(commands)
    bundle = _group(commands, "daemon.bundle", "inspect and compare bundles, and change the one that a daemon serves")
    add_bundle_file_commands(bundle)
    _add_bundle(bundle)
    _add_job(_group(commands, "daemon.job", "solve on a daemon without staying connected"))
    _add_connection(
        command(commands, "daemon.health", "exit with 0 if the daemon, or each of several, is serving"), _LOCAL_DAEMON
    )


def _group(commands: Any, module: str, summary: str) -> Any:
    return command(commands, module, summary).add_subparsers(dest="action", required=True, metavar="ACTION")


def _add_solve(commands: Any) -> None:
    summary = "solve a formula; exit with 10 (SAT), 20 (UNSAT) or 0 (unknown)"
    solve = command(commands, "solving.solve", summary, [*ONE_REQUEST, "workers", "max_proof"])
    solve.add_argument("files", nargs="+", metavar="FILE", help=f"{_FORMULA}. Several, or a folder, give a table")
    add_relaxed(solve)
    add_json(solve)
    _add_solving(solve)
    _add_proof(solve)
    count = checked(settings.positive_integer)
    solve.add_argument(
        "--concurrency",
        type=count,
        metavar="N",
        help="solve at most N files at a time (default: enough to fill the workers)",
    )
    _add_connection(solve, None)


def _add_bundle(actions: Any) -> None:
    push = _ask_daemon(actions, "push", "have a daemon check a bundle, and then serve it")
    push.add_argument("file", type=Path, metavar="FILE", help="the bundle, as `train` wrote it")
    _ask_daemon(actions, "list", "list the bundle that serves, and those before it")
    _ask_daemon(actions, "rollback", "return to the bundle that served before")


def _add_job(actions: Any) -> None:
    submit = _ask_daemon(actions, "submit", "hand a formula over, and print the job's id")
    submit.add_argument("file", metavar="FILE", help=_FORMULA)
    add_relaxed(submit)
    _add_solving(submit)
    submit.add_argument("--proof", action="store_true", help="keep a proof of UNSAT, for `wait --proof`")
    submit.add_argument("--key", help="an idempotency key: a repeat with it gives the same job")
    _ask_daemon(actions, "status", "show a job").add_argument("id", metavar="ID", help=_JOB)
    wait = _ask_daemon(actions, "wait", "wait for a job, then print and exit as solve does")
    wait.add_argument("id", metavar="ID", help=_JOB)
    _add_proof(wait)
    _ask_daemon(actions, "cancel", "stop a job").add_argument("id", metavar="ID", help=_JOB)
    _ask_daemon(actions, "list", "list your jobs, newest first")


def _ask_daemon(actions: Any, name: str, summary: str) -> ArgumentParser:
    parser = subparser(actions, name, summary)
    add_json(parser)
    _add_connection(parser, _LOCAL_DAEMON)
    return parser


def _add_formula(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=_FORMULA)
    add_relaxed(parser)
    add_json(parser)


def _add_timeout(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--timeout", type=checked(settings.seconds), metavar="S", help="give up on a formula after this many seconds"
    )


def _add_solving(parser: ArgumentParser) -> None:
    _add_timeout(parser)
    parser.add_argument("--solver", metavar="NAME", help="run only this solver")
    count = checked(settings.positive_integer)
    parser.add_argument("--cores", type=count, default=1, metavar="N", help="run up to N solvers side by side")
    _add_assumptions(parser, "solve under these literals as assumptions")
    parser.add_argument("--core", action="store_true", help="with UNSAT, say which assumptions failed")
    parser.add_argument("--check", action="store_true", help="answer UNSAT only once its proof has been verified")
    _add_proof_format(parser, "drat, or lrat where --proof names a file that ends in .lrat")


def _add_assumptions(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--assume", type=checked(_literals), action="extend", default=[], metavar='"1 -2"', help=meaning
    )


def _add_proof_format(parser: ArgumentParser, default: str) -> None:
    parser.add_argument("--proof-format", choices=PROOF_FORMATS, help=f"the proof's format (default: {default})")


def _add_proof(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--proof", metavar="FILE", help="with UNSAT, write a proof (- for standard output); else empty FILE"
    )


def _add_connection(parser: ArgumentParser, default: str | None) -> None:
    group = parser.add_argument_group("daemon", f"Without --token-file, a token comes from {environment.TOKEN}.")
    meaning = f"ask HOST:PORT or unix:PATH, or several with commas (default: {default or 'work in this process'})"
    default = environment.variable(environment.SERVER) or default
    group.add_argument("--server", default=default, metavar="ADDRESS", help=f"{meaning} [{environment.SERVER}]")
    meaning = "connect with or without TLS (default: with, if given a certificate, or a token for another machine)"
    group.add_argument("--tls", action=BooleanOptionalAction, help=meaning)
    for flag, meaning in {
        "--token-file": "send the token in this file with each call",
        "--ca": "trust the authorities in this PEM file, instead of the system's",
        "--client-cert": "show this PEM certificate to a daemon that requires mutual TLS",
        "--client-key": "read the private key of --client-cert from this PEM file",
    }.items():
        variable = environment.TLS_FILES.get(flag.removeprefix("--").replace("-", "_"))
        group.add_argument(flag, type=Path, metavar="FILE", help=f"{meaning} [{variable}]" if variable else meaning)


def _literals(text: str) -> list[int]:
    """A 0 may end them, as in DIMACS."""
    words = text.replace(",", " ").split()
    words = words[:-1] if words[-1:] == ["0"] else words
    if not all(word.removeprefix("-").isdecimal() and 0 < abs(int(word)) < 2**31 for word in words):
        raise ValueError('expected literals other than 0, such as "1 -2"')
    return list(map(int, words))
