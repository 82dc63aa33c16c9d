import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

from satfolio_client import results
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1 import satfolio_pb2_grpc

PROTO = Path(__file__).parents[2] / "proto/satfolio/v1"


def test_the_stubs_are_not_stale(tmp_path):
    flags = [f"-Isatfolio_client/v1={PROTO}", f"--descriptor_set_out={tmp_path / 'set'}", PROTO / "satfolio.proto"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *flags], check=True)
    (contract,) = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    for message in contract.message_type:
        for field in (field for part in (message, *message.nested_type) for field in part.field):
            field.ClearField("json_name")
    assert contract == descriptor_pb2.FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb), "run `make stubs`"
    assert all(hasattr(satfolio_pb2_grpc.SolverServicer, method.name) for method in contract.service[0].method)


@pytest.mark.parametrize("name", ["Status", "Reason", "Stage", "End"])
def test_the_clients_enums_are_the_contracts(name):
    ours = {f"{name.upper()}_{member.name}": member.value for member in getattr(results, name)}
    assert ours == {key: value for key, value in getattr(pb, name).items() if value}
