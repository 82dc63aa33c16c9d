"""`satfolio solvers`."""

from argparse import Namespace

from satfolio_server.catalog.members import Member, installed
from satfolio_server.cli.terminal import print_table, to_json, warn
from satfolio_server.configuration.settings import Settings


def _facts(member: Member) -> dict[str, object]:
    facts = {"name": member.name, "version": member.version(), "complete": member.always_answers}
    return facts | {"definition": member.definition, "summary": member.summary}


def run(arguments: Namespace, settings: Settings) -> int:
    members = installed(settings.members).values()
    if arguments.json:
        print(to_json([_facts(member) for member in members]))
    else:
        rows = [(m.name, m.version(), m.declared.finds_only.upper() or "SAT, UNSAT", m.summary) for m in members]
        print_table([("NAME", "VERSION", "ANSWERS", "SUMMARY"), *rows])
    left_out = (member for member in settings.members.values() if member.missing_package)
    warn(f"{m.name} is left out, because the package {m.missing_package} is not installed" for m in left_out)
    return 0
