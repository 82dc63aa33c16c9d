"""The binary AIGER format, in which circuits go to ABC and come back.

After a header and the output's edge, each AND is two differences: from its own edge to its higher fanin, and from that
to the lower. Each is written seven bits a byte, and a byte's top bit says that another follows.
"""

import numpy as np

from satfolio_server.circuits.aig import Circuit
from satfolio_server.jit.kernels import Array, kernel

_LONGEST_NUMBER = 5


def to_aiger(circuit: Circuit) -> bytes:
    body = np.empty(2 * _LONGEST_NUMBER * circuit.ands, np.uint8)
    length = _write_ands(circuit.fanins, circuit.inputs + 1, body)
    header = f"aig {circuit.nodes - 1} {circuit.inputs} 0 1 {circuit.ands}\n{circuit.output}\n"
    return header.encode() + body[:length].tobytes()


def from_aiger(content: bytes) -> Circuit:
    """Raises ValueError unless it is a whole combinational circuit with one output."""
    header, output, body = content.split(b"\n", 2)
    kind, *counts = header.split()
    highest, inputs, latches, outputs, ands = map(int, counts)
    is_combinational = (kind, latches, outputs, highest) == (b"aig", 0, 1, inputs + ands)
    if not (is_combinational and inputs >= 0 and 0 <= 2 * ands <= len(body) and 0 <= int(output) >> 1 <= highest):
        raise ValueError("the AIGER file's header is damaged")
    fanins = np.zeros(2 * (highest + 1), np.int32)
    if not _read_ands(np.frombuffer(body, np.uint8), inputs + 1, fanins):
        raise ValueError("the AIGER file's gates are damaged")
    return Circuit(inputs, int(output), fanins)


@kernel
def _write_ands(fanins: Array, first_and: int, body: Array) -> int:
    length = 0
    for edge in range(2 * first_and, len(fanins), 2):
        for difference in (edge - fanins[edge + 1], fanins[edge + 1] - np.int64(fanins[edge])):
            while difference > 127:
                body[length] = 128 | difference & 127
                difference >>= 7
                length += 1
            body[length] = difference
            length += 1
    return length


@kernel
def _read_ands(body: Array, first_and: int, fanins: Array) -> bool:
    position = 0
    for edge in range(2 * first_and, len(fanins), 2):
        fanin = edge
        for side in (1, 0):
            byte, shift = 128, 0
            while byte > 127 and position < len(body) and shift < 7 * _LONGEST_NUMBER:
                byte = body[position]
                fanin -= (byte & 127) << shift
                position, shift = position + 1, shift + 7
            if byte > 127 or not 2 <= fanin < edge:
                return False
            fanins[edge + side] = fanin
    return True
