"""`satfolio health`, for containers and supervisors."""

from argparse import Namespace

from satfolio_client import Unavailable
from satfolio_client.connection import Connection
from satfolio_server.cli.daemon.remote import as_user_errors, tls_of, token_of
from satfolio_server.cli.terminal import complain
from satfolio_server.configuration.settings import Settings
from satfolio_server.service.health_check import health_of


def run(arguments: Namespace, settings: Settings) -> int:
    statuses = []
    with as_user_errors():
        replicas = Connection(arguments.server, token_of(arguments), tls_of(arguments)).to_each()
        for connection in replicas:
            try:
                statuses.append(status := health_of(connection))
                print(f"{connection.addresses[0]} {status}" if len(replicas) > 1 else status)
            except Unavailable as error:
                complain(error)
    return int(statuses != ["SERVING"] * len(replicas))
