"""Encodes a circuit by cuts: a variable and its clauses for each small function, rather than for each gate."""

from satfolio_server.catalog.components import Options
from satfolio_server.circuits.forms import circuit_of
from satfolio_server.circuits.mapping import map_circuit
from satfolio_server.formula.stored import Formula, Transformed
from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.task import TaskContext


def apply(formula: Formula, options: Options, context: TaskContext) -> Transformed:
    return Transformed(*map_circuit(circuit_of(formula), options.whole("leaves"), options.whole("cuts")), [])


def restore(transformed: Formula, values: Array) -> Array:
    """The inputs keep their numbers, and nothing else is read."""
    return values
