"""Numbers a circuit's gates cone by cone, the shallowest assertion's cone first.

In an unrolled design that puts the time frames in order, whatever order the encoder wrote. A solver can then take the
goals one after another, and needs only the gates up to each.
"""

import numpy as np

from satfolio_server.circuits.aig import Circuit, renumbered
from satfolio_server.circuits.assertions import assertions
from satfolio_server.jit.kernels import Array, kernel


def in_order_of_depth(circuit: Circuit) -> Circuit:
    roots, depths = assertions(circuit).edges >> 1, gate_depths(circuit)
    roots = np.append(roots[np.argsort(depths[roots], kind="stable")], np.int32(circuit.output >> 1))
    order, is_listed = np.arange(circuit.nodes), np.arange(circuit.nodes) <= circuit.inputs
    count = _list_cones(circuit.fanins, roots, circuit.inputs + 1, is_listed, np.empty_like(depths), order)
    return renumbered(circuit, order[:count])


def gate_depths(circuit: Circuit) -> Array:
    depths = np.zeros(circuit.nodes, np.int32)
    _measure_depths(circuit.fanins, circuit.inputs + 1, depths)
    return depths


@kernel
def _measure_depths(fanins: Array, first_and: int, depths: Array) -> None:
    for node in range(first_and, len(depths)):
        depths[node] = 1 + max(depths[fanins[2 * node] >> 1], depths[fanins[2 * node + 1] >> 1])


@kernel
def _list_cones(fanins: Array, roots: Array, count: int, is_listed: Array, stack: Array, order: Array) -> int:
    """Depth first, each gate after its fanins."""
    for root in roots:
        stack[0], size = root, int(not is_listed[root])
        while size:
            node = stack[size - 1]
            left, right = fanins[2 * node] >> 1, fanins[2 * node + 1] >> 1
            if is_listed[left] and is_listed[right]:
                order[count], is_listed[node] = node, True
                count, size = count + 1, size - 1
            else:
                stack[size] = right if is_listed[left] else left
                size += 1
    return count
