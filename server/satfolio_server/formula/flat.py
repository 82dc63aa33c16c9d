"""Reads a formula sent as little-endian int32 literals, each clause ended by 0."""

import io
from collections.abc import Sequence

import numpy as np

from satfolio_server.errors import InputError
from satfolio_server.formula.builder import FormulaBuilder, check_variable
from satfolio_server.formula.compression import BLOCK_BYTES
from satfolio_server.formula.shape import Limits, Shape


def read_literals(
    stream: io.BufferedReader, target: int, limits: Limits, declared_variables: int, assumptions: Sequence[int] = ()
) -> Shape:
    check_variable(declared_variables, limits)
    builder = FormulaBuilder(target, limits)
    while block := stream.read(BLOCK_BYTES):
        if len(block) % 4:
            raise InputError("literals take 4 bytes each, but the size is no multiple of 4")
        builder.append(np.frombuffer(block, "<i4").astype(np.int32))
    if builder.clause_is_open:
        raise InputError("the last clause does not end with 0: the literals may be cut short")
    return builder.finish(declared_variables, [], assumptions)
