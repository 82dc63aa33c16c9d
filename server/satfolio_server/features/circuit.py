"""Features of the recovered circuit, which predict whether SAT sweeping, re-encoding or simulation will pay.

They cover its size, depth and kinds of gates, and how many gates look constant or equivalent under random simulation.
"""

import numpy as np

from satfolio_server.circuits.aig import as_mux
from satfolio_server.circuits.forms import circuit_of, own_extras
from satfolio_server.circuits.ordering import gate_depths
from satfolio_server.circuits.program import simulation_work
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, kernel

_MOST_WORK = 2.0**70
_MOST_COMPARED = 20_000
_WORDS = 2


def circuit(formula: Formula) -> list[float]:
    graph = circuit_of(formula)
    clauses, gates, one_sided, constraints = own_extras(formula)[0].tolist()
    ands, depth = max(1, graph.ands), max(1, int(gate_depths(graph)[graph.output >> 1]))
    xors, muxes = _count_muxes(graph.fanins, graph.inputs + 1)
    constant, equivalent = _candidates(graph.fanins, graph.inputs)
    return [
        *(gates / clauses, one_sided / gates, constraints / clauses, formula.shape.clauses / clauses),
        *(graph.inputs, ands, ands / gates, graph.inputs / ands, depth, ands / depth, xors / ands, muxes / ands),
        *(constant / ands, equivalent / ands, min(simulation_work(graph), _MOST_WORK)),
    ]


def _candidates(fanins: Array, inputs: int) -> tuple[int, float]:
    """How many gates random simulation cannot tell from a constant, and how many more from another gate."""
    values = np.empty((len(fanins) // 2, _WORDS), np.int64)
    values[0], values[1 : inputs + 1] = 0, np.random.default_rng(1).integers(-(2**63), 2**63, (inputs, _WORDS))
    signatures = np.empty(len(values), np.int64)
    _simulate(fanins, inputs + 1, values, signatures)
    signatures = signatures[inputs + 1 :]
    varying = signatures[signatures != 0]
    # Sampling by signature keeps or drops each class of candidates as a whole.
    stride = 1 << (len(varying) // _MOST_COMPARED).bit_length()
    sample = np.sort(varying[varying >> 32 & (stride - 1) == 0])
    return len(signatures) - len(varying), stride * float(np.count_nonzero(sample[1:] == sample[:-1]))


@kernel
def _count_muxes(fanins: Array, first_and: int) -> tuple[int, int]:
    """The XORs, and the other multiplexers."""
    xors, muxes = 0, 0
    for node in range(first_and, len(fanins) // 2):
        select, then, otherwise = as_mux(fanins, node)
        xors += select != 0 and then == otherwise ^ 1
        muxes += select != 0 and then != otherwise ^ 1
    return xors, muxes


@kernel
def _simulate(fanins: Array, first_and: int, values: Array, signatures: Array) -> None:
    """A gate and its negation get the same signature, and a constant gets 0."""
    for node in range(first_and, len(signatures)):
        left, right, signature = fanins[2 * node], fanins[2 * node + 1], 0
        for word in range(_WORDS):
            values[node, word] = (values[left >> 1, word] ^ -(left & 1)) & (values[right >> 1, word] ^ -(right & 1))
            signature = (signature ^ signature >> 29 ^ values[node, word] ^ -(values[node, 0] & 1)) * 0x2545F4914F6CDD1D
        signatures[node] = signature
