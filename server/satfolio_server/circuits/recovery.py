"""Gate recovery: sorts a formula's clauses into the definitions of gates, and constraints on them.

Most application formulas are Tseitin encodings of circuits, and the circuit can be simplified in ways that the clauses
hide. Gates are peeled off from the outputs down. A variable is a gate's output if all of its remaining clauses together
define it. Removing them then exposes the gates that feed it. This needs no order of variables or clauses, and it cannot
make a cycle, since a variable that has been peeled occurs in no remaining clause.

Every gate is kept in one form: its output literal is the conjunction of the clauses that contain the negated output,
each without that literal. The same form serves one-sided (Plaisted-Greenbaum) encodings. If the gates and constraints
above a variable only gain from its being true, and its remaining clauses only from its being false, then making it
true whenever those clauses allow it loses no solution.

A constraint that is not a unit clause blocks the peeling, because its variables seem to be in use. Clauses that can be
part of no gate are then set aside as constraints. If that is not enough, the highest variable is taken to be topmost,
as encoders number them. Whatever is chosen, the circuit is satisfiable exactly if the formula is.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.circuits.definitions import (
    MOST_CLAUSES,
    MOST_INPUTS,
    Scratch,
    clash,
    is_and,
    is_function,
    new_scratch,
)
from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.jit.kernels import Array, helper, kernel, view

REMAINING, IN_GATE, CONSTRAINT = range(3)
_GATES, _GATE_CLAUSES, _STACKED, _ONE_SIDED = range(4)
_LEAST_SHARE = 0.4
"""Of the clauses. With fewer in gates, the formula does not count as a circuit."""
_SAMPLED_VARIABLES = 500
_MOST_SEEDS = 8


class Gates(NamedTuple):
    """Each gate comes before those that feed it."""

    outputs: Array
    """Literal codes."""
    starts: Array
    clauses: Array
    """Those that contain each gate's negated output, one gate after another."""
    constraints: Array
    one_sided: int


class _Peeling(NamedTuple):
    formula: ClauseIndex
    """Its occurrence lists are compacted as clauses are removed."""
    roles: Array
    listed: Array
    """By literal: the present length of its occurrence list."""
    remaining: Array
    """By literal: how many remaining clauses have it."""
    is_wanted: Array
    """By literal: whether the removed gates and constraints may gain from its being true."""
    is_pending: Array
    """By variable: whether it will be looked at again anyway."""
    stack: Array
    outputs: Array
    starts: Array
    gate_clauses: Array
    counters: Array
    scratch: Scratch


def recover_gates(index: ClauseIndex) -> Gates | None:
    """None if the formula is no circuit. The index's occurrence lists are used up."""
    variables, clauses = len(index.occurrence_starts) // 2, len(index.clause_starts) - 1
    listed = np.diff(index.occurrence_starts)
    peeling = _Peeling(
        index,
        roles=np.zeros(clauses, np.uint8),
        listed=listed,
        remaining=listed.copy(),
        is_wanted=np.zeros(2 * variables, np.bool_),
        is_pending=np.ones(variables, np.bool_),
        stack=np.empty(variables, np.uint32),
        outputs=np.empty(variables, np.uint32),
        starts=np.zeros(variables + 1, np.uint32),
        gate_clauses=np.empty(clauses, np.uint32),
        counters=np.zeros(4, np.int64),
        scratch=new_scratch(variables),
    )
    units = _set_units_aside(peeling)
    _peel_all(peeling)
    if remaining := np.count_nonzero(peeling.roles == REMAINING):
        share = _gate_like_share(peeling)
        if remaining * (1 - share) > (1 - _LEAST_SHARE) * (clauses - units):
            return None
        if share > _LEAST_SHARE:
            _set_constraints_aside(peeling, np.zeros(clauses, np.bool_))
        _peel_by_number(peeling, np.empty((2, MOST_CLAUSES), np.uint32))
    constraints = np.flatnonzero(peeling.roles != IN_GATE).astype(np.uint32)
    gates, gate_clauses, _, one_sided = peeling.counters.tolist()
    if not gates or len(constraints) - units > (1 - _LEAST_SHARE) * (clauses - units):
        return None
    starts = peeling.starts[: gates + 1]
    return Gates(peeling.outputs[:gates], starts, peeling.gate_clauses[:gate_clauses], constraints, one_sided)


@helper
def _compact(peeling: _Peeling, code: int) -> None:
    if peeling.listed[code] != peeling.remaining[code]:
        clauses, kept = clauses_with(peeling.formula, code), 0
        for position in range(peeling.listed[code]):
            clauses[kept] = clauses[position]
            kept += peeling.roles[clauses[position]] == REMAINING
        peeling.listed[code] = kept


@view
def _remaining_with(peeling: _Peeling, code: int) -> Array:
    _compact(peeling, code)
    return clauses_with(peeling.formula, code)[: peeling.listed[code]]


@helper
def _remove(peeling: _Peeling, clause: int, role: int) -> None:
    peeling.roles[clause] = role
    for code in clause_of(peeling.formula, clause):
        peeling.remaining[code] -= 1
        peeling.is_wanted[code] = True
        if not peeling.is_pending[code >> 1]:
            peeling.is_pending[code >> 1] = True
            peeling.stack[peeling.counters[_STACKED]] = code >> 1
            peeling.counters[_STACKED] += 1


@helper
def _add_gate(peeling: _Peeling, output: int, implied: Array, converse: Array) -> None:
    """`implied` are the clauses with the negated output, and `converse` those with the output."""
    gate, count = peeling.counters[_GATES], peeling.counters[_GATE_CLAUSES]
    for clause in implied:
        peeling.gate_clauses[count] = clause
        count += 1
        _remove(peeling, clause, IN_GATE)
    for clause in converse:
        _remove(peeling, clause, IN_GATE)
    peeling.outputs[gate], peeling.starts[gate + 1] = output, count
    peeling.counters[_GATES], peeling.counters[_GATE_CLAUSES] = gate + 1, count
    peeling.counters[_ONE_SIDED] += len(converse) == 0


@kernel
def _set_units_aside(peeling: _Peeling) -> int:
    count = 0
    for clause in range(len(peeling.roles)):
        if len(clause_of(peeling.formula, clause)) <= 1:
            _remove(peeling, clause, CONSTRAINT)
            count += 1
    return count


@helper
def _peel(peeling: _Peeling, variable: int) -> None:
    """Make the variable a gate if its remaining clauses define it."""
    index, output = peeling.formula, 2 * variable
    if peeling.remaining[output] > peeling.remaining[output + 1]:
        output += 1
    few, many = peeling.remaining[output], peeling.remaining[output ^ 1]
    if not many or few + many > (MOST_CLAUSES if few > 1 else len(peeling.roles)):
        return
    converse = _remaining_with(peeling, output)
    if few == 0:
        # Until something above wants it, a variable that occurs in one sign is more likely an input than a gate.
        if peeling.is_wanted[output] and not peeling.is_wanted[output ^ 1]:
            _add_gate(peeling, output, _remaining_with(peeling, output ^ 1), converse)
    elif few == 1:
        # Comparing lengths first keeps a variable with a long list from being scanned at every visit.
        if len(clause_of(index, converse[0])) == many + 1 or many < MOST_INPUTS:
            implied = _remaining_with(peeling, output ^ 1)
            if is_and(index, output, converse[0], implied, peeling.scratch) or (
                many < MOST_INPUTS
                and _may_clash(index, converse[0], implied[0])
                and _may_clash(index, converse[0], implied[-1])
                and is_function(index, variable, converse, implied, peeling.scratch)
            ):
                _add_gate(peeling, output, implied, converse)
    else:
        implied = _remaining_with(peeling, output ^ 1)
        if (
            _may_clash(index, converse[0], implied[-1])
            and _may_clash(index, converse[-1], implied[0])
            and is_function(index, variable, converse, implied, peeling.scratch)
        ):
            _add_gate(peeling, output ^ 1, converse, implied)


@helper
def _may_clash(index: ClauseIndex, first: int, second: int) -> bool:
    """A quick test that most sets of clauses fail. Clauses too long for a truth table fail it too."""
    is_short = max(len(clause_of(index, first)), len(clause_of(index, second))) <= MOST_INPUTS + 1
    return is_short and clash(index, first, second)


@kernel
def _peel_stacked(peeling: _Peeling) -> None:
    while peeling.counters[_STACKED]:
        peeling.counters[_STACKED] -= 1
        variable = np.int64(peeling.stack[peeling.counters[_STACKED]])
        _peel(peeling, variable)  # type: ignore[arg-type]
        peeling.is_pending[variable] = False


@kernel
def _peel_all(peeling: _Peeling) -> None:
    """Going down the numbers, a formula in an encoder's order needs only one look at each variable."""
    for variable in range(len(peeling.is_pending) - 1, -1, -1):
        peeling.stack[0], peeling.counters[_STACKED] = variable, 1
        _peel_stacked(peeling)


@kernel
def _count_gate_like(peeling: _Peeling, output: int, is_gate_like: Array) -> int:
    """Count the remaining clauses that could belong to a gate with this output, and flag them if there is room.

    In a gate's clause, the negation of each input meets the negated output in another of the gate's clauses.
    """
    index, marks, own = peeling.formula, peeling.scratch.marks, _remaining_with(peeling, output)
    opposed, count = _remaining_with(peeling, output ^ 1), 0
    for mark in (1, 0):
        for clause in opposed:
            if len(clause_of(index, clause)) <= 1 + max(MOST_INPUTS, len(own)):
                for code in clause_of(index, clause):
                    marks[code] = mark
        for clause in own[: mark * len(own)]:
            for code in clause_of(index, clause):
                if not marks[code ^ 1]:
                    break
            else:
                count += 1
                if len(is_gate_like):
                    is_gate_like[clause] = True
    return count


@kernel
def _gate_like_share(peeling: _Peeling) -> float:
    """An estimate for the remaining clauses, from the literals of evenly spaced variables."""
    variables, gate_like, occurrences = len(peeling.is_pending), 0, 0
    for variable in range(0, variables, 1 + variables // _SAMPLED_VARIABLES):
        for code in range(2 * variable, 2 * variable + 2):
            gate_like += _count_gate_like(peeling, code, peeling.is_pending[:0])
            occurrences += peeling.remaining[code]
    # A clause needs to pass for only one of its literals, and for about two in three it does.
    return min(1.0, 1.5 * gate_like / occurrences) if occurrences else 1.0


@kernel
def _set_constraints_aside(peeling: _Peeling, is_gate_like: Array) -> None:
    for code in range(len(peeling.remaining)):
        _count_gate_like(peeling, code, is_gate_like)
    for clause in range(len(peeling.roles)):
        if peeling.roles[clause] == REMAINING and not is_gate_like[clause]:
            _remove(peeling, clause, CONSTRAINT)
    _peel_stacked(peeling)


@helper
def _clashing_with_all(index: ClauseIndex, candidates: Array, others: Array, chosen: Array) -> int:
    count = 0
    for candidate in candidates:
        for other in others:
            if not _may_clash(index, candidate, other):
                break
        else:
            chosen[count] = candidate
            count += 1
    return count


@kernel
def _peel_by_number(peeling: _Peeling, sides: Array) -> None:
    """Define each variable by some of its clauses, if any do, and set its other clauses aside as constraints."""
    index = peeling.formula
    for variable in range(len(peeling.is_pending) - 1, -1, -1):
        positive, negative = _remaining_with(peeling, 2 * variable), _remaining_with(peeling, 2 * variable + 1)
        if len(positive) + len(negative) <= MOST_CLAUSES:
            for seed in range(min(len(positive), _MOST_SEEDS)):
                implied = sides[0, : _clashing_with_all(index, negative, positive[seed : seed + 1], sides[0])]
                converse = sides[1, : _clashing_with_all(index, positive, implied, sides[1])]
                if len(implied) and is_function(index, variable, converse, implied, peeling.scratch):
                    _add_gate(peeling, 2 * variable, implied, converse)
                    break
        for code in range(2 * variable, 2 * variable + 2):
            for clause in _remaining_with(peeling, code):
                _remove(peeling, clause, CONSTRAINT)
        _peel_stacked(peeling)
