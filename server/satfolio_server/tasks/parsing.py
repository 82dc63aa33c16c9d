"""Parses an input into a sealed memory file, inside a worker."""

import io
import os
from dataclasses import replace

from satfolio_server.formula.dimacs import read_dimacs
from satfolio_server.formula.flat import read_literals
from satfolio_server.formula.shape import Encoding, Limits, Shape, Source, stored_shape
from satfolio_server.runtime.task import TaskContext


def parse(source: Source, limits: Limits, start: int, text: bytes | None, context: TaskContext) -> Shape:
    target = context.files[-1]
    if shape := stored_shape(target):  # An earlier run was evicted after it had finished.
        return shape
    os.ftruncate(target, 0)
    limits = replace(limits, stored_bytes=min(limits.stored_bytes, context.memory_limit))
    stream = open(context.files[0], "rb", closefd=False) if text is None else _in_memory(text)  # noqa: SIM115
    with stream:
        if stream.seekable():
            stream.seek(start)
        if source.encoding is Encoding.LITERALS:
            return read_literals(stream, target, limits, source.declared_variables, source.assumptions)
        return read_dimacs(stream, target, limits, source.relaxed, source.assumptions)


def _in_memory(text: bytes) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(text))
