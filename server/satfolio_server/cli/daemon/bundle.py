"""`satfolio bundle push`, `list` and `rollback`."""

from argparse import Namespace

from satfolio_server.cli.daemon.remote import connected
from satfolio_server.cli.terminal import local_time, print_table, to_json, warn
from satfolio_server.configuration.settings import Settings


def run(arguments: Namespace, settings: Settings) -> int:
    with connected(arguments) as client:
        if arguments.action == "push":
            history = client.push_bundle(arguments.file)
        else:
            history = client.rollback_bundle() if arguments.action == "rollback" else client.list_bundles()
    warn(history.warnings)
    if arguments.json:
        print(to_json(history))
    else:
        rows = [("active" * (b is history.active), b.digest, b.origin, local_time(b.since)) for b in history.bundles]
        print_table([("", "DIGEST", "ORIGIN", "SINCE"), *rows])
    return 0
