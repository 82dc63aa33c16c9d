"""The forward and the backward pass, which find the hints of each lemma of the core.

A literal that the clauses imply without any assumption gets a unit lemma of its own, so that later lemmas need one hint
for it, not its whole chain of reasons. Such a lemma's number is its code, counted on from the last clause's number.
Code 1 is no literal, and stands for the empty clause.

A derivation is a lemma's number, its hints and a 0. They are found last to first, and each is written in reverse.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.proofs.elaboration.history import FIRST, NUMBER, SIZE, STATE, History
from satfolio_server.proofs.elaboration.propagation import (
    ABSENT,
    CORE,
    FALSE,
    PRESENT,
    TRUE,
    UNASSIGNED,
    Propagator,
    assign,
    attach,
    backtrack,
    new_propagator,
    propagate,
    set_state,
)
from satfolio_server.proofs.formats import WrongProofError

EMPTY = 1
_BLOCK = 1 << 18
# Fields of `_Pass.counts`.
_EVENTS_LEFT, _WRITTEN, _ANALYSES = range(3)


class _Pass(NamedTuple):
    trail_before: Array
    """By clause: the length of the trail before it was added."""
    last_use: Array
    """By clause or unit lemma: the last lemma that has it as a hint, or 0."""
    seen_in_analysis: Array
    """By variable."""
    cited_units: Array
    output: Array
    counts: Array


def derive_backwards(history: History) -> tuple[list[Array], Array]:
    """Blocks of whole derivations, all in reverse, and the last use of each clause."""
    units, codes, numbers = new_propagator(history), len(history.most_occurrences), len(history.clauses)
    tables = np.zeros(numbers, np.int32), np.zeros(numbers + codes, np.int32), np.zeros(codes // 2, np.int64)
    state = _Pass(*tables, np.empty(codes // 2, np.int32), np.empty(_BLOCK + codes, np.int32), np.zeros(3, np.int64))
    if not _forward(history, units, state):
        raise WrongProofError("its steps do not lead to the empty clause")
    blocks, occurrences = [], None
    while state.counts[_EVENTS_LEFT]:
        parts, size = [], 0  # Each RAT lemma makes two small parts, which would be slow to pass on one by one.
        while state.counts[_EVENTS_LEFT] and size < _BLOCK:
            lemma = _backward(history, units, state)
            parts.append(_take_output(state))
            if lemma:
                occurrences = occurrences or _occurrences(history)
                parts.append(_derive_as_rat(history, units, state, lemma, *occurrences))
            size += sum(map(len, parts[-2 if lemma else -1 :]))
        blocks.append(np.concatenate(parts))
    return blocks, state.last_use


def _take_output(state: _Pass) -> Array:
    written, state.counts[_WRITTEN] = state.counts[_WRITTEN], 0
    return state.output[:written].copy()


def _occurrences(history: History) -> tuple[Array, Array]:
    """For each code, a range of the second array, which has the clauses with that code."""
    starts = np.zeros(len(history.most_occurrences) + 1, np.int64)
    _list_occurrences(history, starts, np.empty(0, np.uint32))
    starts = np.cumsum(starts)
    _list_occurrences(history, starts, clauses := np.empty(starts[-1], np.uint32))
    return starts, clauses


def _derive_as_rat(history: History, units: Propagator, state: _Pass, lemma: int, starts: Array, lists: Array) -> Array:
    arena, negation = history.arena, int(history.pivots[lemma]) ^ 1
    candidates = lists[starts[negation] : starts[negation + 1]]
    numbers = arena[candidates[arena[candidates + STATE] != ABSENT] + NUMBER].tolist()
    # In the reverse order of their LRAT ids. A clause of the formula with repeats is replaced by a lemma.
    numbers.sort(key=lambda number: (number > history.originals or history.had_repeats[number], number), reverse=True)
    parts, holds = [np.zeros(1, np.int32)], negation != EMPTY and units.values[negation] != TRUE
    for number in numbers:
        holds = holds and _derive_resolvent(history, units, state, lemma, number)
        parts.append(_take_output(state))
    if not holds:
        raise WrongProofError(f"lemma {lemma - history.originals} is neither RUP nor RAT")
    return np.concatenate([*parts, [lemma]], dtype=np.int32)


@kernel
def _list_occurrences(history: History, ends: Array, lists: Array) -> None:
    """Without room in `lists`, counts each code. Otherwise fills each range from its end, which moves to its start."""
    for clause in history.clauses:
        for place in range(clause + FIRST, clause + FIRST + (history.arena[clause + SIZE] if clause else 0)):
            ends[history.arena[place]] += -1 if len(lists) else 1
            if len(lists):
                lists[ends[history.arena[place]]] = clause


@helper
def unit_lemma(history: History, code: int) -> int:
    return len(history.clauses) - 1 + code


@helper
def _write(state: _Pass, number: int) -> None:
    state.output[state.counts[_WRITTEN]] = number
    state.counts[_WRITTEN] += 1


@helper
def _use(state: _Pass, number: int, lemma: int) -> None:
    state.last_use[number] = state.last_use[number] or lemma


@helper
def _add_to_core(units: Propagator, state: _Pass, clause: int, lemma: int) -> int:
    if units.arena[clause + STATE] == PRESENT:
        set_state(units, clause, CORE)
    _use(state, units.arena[clause + NUMBER], lemma)
    return int(units.arena[clause + NUMBER])


@kernel
def _analyse(history: History, units: Propagator, state: _Pass, conflict: int, lemma: int, fixed: int) -> None:
    """Writes the hints for a conflict, back to the variables that this analysis has seen already.

    The first `fixed` literals of the trail rest on no assumption.
    """
    seen, analysis = state.seen_in_analysis, state.counts[_ANALYSES]
    clause, place, open_count, unit_count = conflict, units.assigned[0], 0, 0
    while True:
        _write(state, _add_to_core(units, state, clause, lemma))
        for position in range(clause + FIRST, clause + FIRST + units.arena[clause + SIZE]):
            code = units.arena[position]
            if abs(seen[code >> 1]) != analysis:
                seen[code >> 1] = -analysis  # Negative, to tell it from an assumption.
                if units.places[code >> 1] < fixed:
                    state.cited_units[unit_count] = unit_lemma(history, code ^ 1)
                    unit_count += 1
                else:
                    open_count += 1
        if not open_count:
            break
        place -= 1
        while seen[units.trail[place] >> 1] != -analysis:
            place -= 1
        clause, open_count = units.reasons[units.trail[place] >> 1], open_count - 1
    for position in range(unit_count):
        _use(state, state.cited_units[position], lemma)
        _write(state, state.cited_units[position])


@kernel
def _refute(history: History, units: Propagator, state: _Pass, lemma: int, candidate: int) -> bool:
    """Writes the hints for a lemma or, given a candidate, for their resolvent. False if it is not RUP."""
    state.counts[_ANALYSES] += 1
    seen, analysis, fixed = state.seen_in_analysis, state.counts[_ANALYSES], units.assigned[0]
    true_code = 0
    for number in (lemma, candidate):
        clause = history.clauses[number]
        for place in range(clause + FIRST, clause + FIRST + (units.arena[clause + SIZE] if number else 0)):
            code = units.arena[place]
            if true_code or (number == candidate and code == history.pivots[lemma] ^ 1):
                continue
            if units.values[code] == TRUE:
                true_code = code
            else:
                seen[code >> 1] = analysis
            if units.values[code] == UNASSIGNED:
                assign(units, code ^ 1, 0)
    conflict = 0 if true_code else propagate(units, fixed)
    if conflict:
        _analyse(history, units, state, conflict, lemma, fixed)
    elif true_code and seen[true_code >> 1] != analysis:  # Otherwise the resolvent is a tautology.
        _use(state, unit_lemma(history, true_code), lemma)
        _write(state, unit_lemma(history, true_code))
    backtrack(units, fixed)
    return bool(conflict or true_code)


@kernel
def _derive_resolvent(history: History, units: Propagator, state: _Pass, lemma: int, candidate: int) -> bool:
    is_rup = _refute(history, units, state, lemma, candidate)
    _write(state, -_add_to_core(units, state, history.clauses[candidate], lemma))
    return is_rup


@helper
def _derive_unit(history: History, units: Propagator, state: _Pass, code: int, reason: int) -> None:
    state.counts[_ANALYSES] += 1
    state.seen_in_analysis[code >> 1] = state.counts[_ANALYSES]
    _write(state, 0)
    _analyse(history, units, state, reason, unit_lemma(history, code), units.assigned[0])
    _write(state, unit_lemma(history, code))


@kernel
def _forward(history: History, units: Propagator, state: _Pass) -> bool:
    """Goes up to the first conflict, and derives the empty clause from it. False if there is none."""
    arena, values, conflict, events = units.arena, units.values, 0, 0
    while events < len(history.events) and not conflict:
        number, events = history.events[events], events + 1
        clause = history.clauses[abs(number)]
        if number < 0:
            arena[clause + STATE] = ABSENT
            continue
        state.trail_before[number], size = units.assigned[0], arena[clause + SIZE]
        attach(units, clause)
        if not size or values[arena[clause + FIRST]] == FALSE:
            conflict = clause
        elif values[arena[clause + FIRST]] == UNASSIGNED and (size == 1 or values[arena[clause + FIRST + 1]] == FALSE):
            assign(units, arena[clause + FIRST], clause)
            conflict = propagate(units, state.trail_before[number])
    if conflict:
        # Deleted clauses will come back, and their old watches must not count again then.
        for own in range(len(units.ends)):
            units.ends[own] = units.starts[own]
        for clause in history.clauses:
            if clause and arena[clause + STATE] == PRESENT:
                attach(units, clause)
        state.counts[_EVENTS_LEFT] = events
        _derive_unit(history, units, state, EMPTY, conflict)
    return conflict != 0


@kernel
def _backward(history: History, units: Propagator, state: _Pass) -> int:
    """Undoes events until the output is full or none is left. Stops at a lemma that is not RUP, and returns it."""
    counts = state.counts
    no_candidate: Any = np.int64(0)
    while counts[_EVENTS_LEFT] and counts[_WRITTEN] < _BLOCK:
        number = history.events[counts[_EVENTS_LEFT] - 1] + 0  # Widened, so that each callee is compiled once.
        clause = history.clauses[abs(number)]
        if number > 0 and units.assigned[0] > state.trail_before[number]:
            code = units.trail[units.assigned[0] - 1]
            if state.last_use[unit_lemma(history, code)]:
                _derive_unit(history, units, state, code, units.reasons[code >> 1] + 0)
            backtrack(units, units.assigned[0] - 1)
            continue
        counts[_EVENTS_LEFT] -= 1
        if number < 0:
            attach(units, clause)
            continue
        is_core, units.arena[clause + STATE] = units.arena[clause + STATE] == CORE, ABSENT
        if is_core and (number > history.originals or history.had_repeats[number]):
            _write(state, 0)
            if number <= history.originals:  # Checkers differ on whether a repeated literal can be unit.
                _write(state, number)
            elif not _refute(history, units, state, number, no_candidate):
                counts[_WRITTEN] -= 1
                return int(number)
            _write(state, number)
    return 0
