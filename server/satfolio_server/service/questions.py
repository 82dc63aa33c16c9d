"""Turns a session's question into the engine's terms."""

from collections.abc import Mapping, Sequence
from typing import Any

from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.tasks.definitions import Question


def question_from(message: pb.SessionRequest) -> Question:
    name = message.WhichOneof("question") or "search"
    arguments = {field.name: _plain(value) for field, value in getattr(message, name).ListFields()}
    return Question(name, arguments, dict(message.parameters))


def _plain(value: Any) -> Any:
    """Workers know no protobuf."""
    return dict(value) if isinstance(value, Mapping) else tuple(value) if isinstance(value, Sequence) else value
