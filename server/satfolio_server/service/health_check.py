"""Asks a daemon's standard gRPC health service. It is not in the client, which would then need one more package."""

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from satfolio_client.connection import Connection

_SECONDS = 5


def health_of(connection: Connection) -> str:
    """SERVING or NOT_SERVING. Closes the connection."""
    with connection.channel() as channel:
        try:
            check = health_pb2_grpc.HealthStub(channel).Check
            reply = check(health_pb2.HealthCheckRequest(), timeout=_SECONDS, metadata=connection.metadata)
        except grpc.RpcError as error:
            raise connection.failure(error) from None
    return str(reply.ServingStatus.Name(reply.status))
