"""A circuit as a form: its encoding, stored together with the circuit itself.

The inputs are the first variables, and their values are all that the way back from such a form reads.
"""

from collections.abc import Sequence

import numpy as np

from satfolio_server.circuits.aig import FALSE, TRUE, Circuit
from satfolio_server.circuits.encoding import encode
from satfolio_server.circuits.ordering import in_order_of_depth
from satfolio_server.formula.stored import Formula, Transformed
from satfolio_server.jit.kernels import Array


def circuit_form(circuit: Circuit, extras: Sequence[Array] = ()) -> Transformed:
    constants = {FALSE: np.zeros(1, np.int32), TRUE: np.zeros(0, np.int32)}  # The empty clause, and no clause.
    if circuit.output in constants:
        return Transformed(constants[circuit.output], circuit.inputs, [*circuit.packed(), *extras])
    circuit = in_order_of_depth(circuit)
    return Transformed(*encode(circuit), [*circuit.packed(), *extras])


def circuit_of(form: Formula) -> Circuit:
    return Circuit.unpacked(*form.extras[:2])


def own_extras(form: Formula) -> Sequence[Array]:
    return form.extras[2:]
