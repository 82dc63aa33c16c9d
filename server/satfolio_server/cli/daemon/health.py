"""`satfolio health`, for containers and supervisors."""

from argparse import Namespace

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from satfolio_client import SatfolioError, Tls
from satfolio_client.codes import translate
from satfolio_server.cli.daemon.remote import tls_of
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import UserError

_SECONDS = 5


def run(arguments: Namespace, settings: Settings) -> int:
    address, tls = arguments.server, Tls() if (given := tls_of(arguments)) is True else given
    try:
        with grpc.secure_channel(address, tls.credentials()) if tls else grpc.insecure_channel(address) as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=_SECONDS)
    except (grpc.RpcError, SatfolioError) as error:
        raise UserError(str(translate(error, address) if isinstance(error, grpc.RpcError) else error)) from None
    print(reply.ServingStatus.Name(reply.status))
    return int(reply.status != reply.SERVING)
