"""Recovers the circuit that the formula encodes, and encodes what matters of it afresh.

Equal gates are merged, constants are propagated, and gates on which no constraint depends are dropped. The new formula
usually has under half the variables. Its circuit is stored with it, for the transforms and solvers that work on one.
"""

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.circuits.aig import Circuit, cone_of_influence, edge_values
from satfolio_server.circuits.construction import build_circuit
from satfolio_server.circuits.forms import circuit_form, own_extras
from satfolio_server.circuits.recovery import recover_gates
from satfolio_server.formula.index import index_formula
from satfolio_server.formula.stored import Formula, Transformed
from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Claim, NoValues


def apply(formula: Formula, options: Options, context: TaskContext) -> Transformed | Claim:
    index = index_formula(formula)
    if (gates := recover_gates(index)) is None:
        return NoValues.GAVE_UP
    whole, edges = build_circuit(index, gates)
    cone, inputs = cone_of_influence(whole)
    counts = np.array([formula.shape.clauses, len(gates.outputs), gates.one_sided, len(gates.constraints)])
    return circuit_form(cone, [counts, inputs, edges, *whole.packed()])


def restore(transformed: Formula, values: Array) -> Array:
    """Inputs outside the cone of influence may have any value, and every other variable follows from the inputs."""
    _, inputs, edges, *packed = own_extras(transformed)
    whole = Circuit.unpacked(*packed)
    input_values = np.zeros(whole.inputs, np.bool_)
    input_values[inputs - 1] = values[: len(inputs)]
    return np.asarray(edge_values(whole, input_values)[edges])
