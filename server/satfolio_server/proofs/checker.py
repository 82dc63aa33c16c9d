"""Checks an LRAT proof (Cruz-Filipe, Heule, Hunt, Kaufmann and Schneider-Kamp). A checked UNSAT rests on this file.

The checker does not search. To check a new clause, it makes all its literals false and goes through the hints in order.
Each hinted clause must have at most one literal left that is not false, which is then made true. If one has none left,
that is a conflict, and the new clause follows by reverse unit propagation (RUP).

Without a conflict, the clause may still be a resolution asymmetric tautology (RAT) on its first literal, the pivot.
Every clause that has the pivot's negation must then be named by a negative hint, in the order of their ids. Its other
literals are made false too, and the hints after it must give a conflict.

Either way, a satisfiable formula stays satisfiable, as it does when a clause is deleted. So a proof that adds the empty
clause refutes the formula. Only the clauses that have not been deleted are kept in memory.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.proofs.formats import WrongProofError
from satfolio_server.proofs.steps import Steps

# A clause in the arena: its id (0 once deleted), its size, the next clause of its bucket, and its literals.
_ID, _SIZE, _NEXT, _FIRST = range(4)
# Fields of `_Store.counts`.
_ARENA_USED, _ARENA_DELETED, _ASSIGNED = range(3)
# Outcomes. Those after the first two are faults.
_OPEN, _CONFLICT, _ID_IN_USE, _NO_SUCH_CLAUSE, _NOT_UNIT, _NO_CONFLICT, _NOT_RAT = range(7)
_FAULTS = {
    _ID_IN_USE: "its id is in use",
    _NO_SUCH_CLAUSE: "a hint names no clause",
    _NOT_UNIT: "a hinted clause is not unit",
    _NO_CONFLICT: "its hints lead to no conflict",
    _NOT_RAT: "it is neither RUP nor RAT",
}


class _Store(NamedTuple):
    arena: Array
    """A clause is known by where it begins here. None begins at 0."""
    buckets: Array
    """A hash table from ids to clauses."""
    occurrences: Array
    """By literal, as is `is_true`. Negative literals index from the end."""
    is_true: Array
    """All false between steps."""
    trail: Array
    counts: Array


class Checker:
    def __init__(self, clauses: Array) -> None:
        """`clauses` are literals, with a 0 after each clause."""
        self.is_refuted = False
        self._store = _new_store(_words_for(clauses), _highest_variable(clauses))
        _load(self._store, clauses)

    def take(self, steps: Steps) -> None:
        """Raises at a wrong step. What follows the empty clause does not matter."""
        if not self.is_refuted:
            self._make_room(_words_for(steps.literals), _highest_variable(steps.literals))
            outcome, clause_id = _check(self._store, steps)
            if outcome in _FAULTS:
                raise WrongProofError(f"clause {clause_id}: {_FAULTS[outcome]}")
            self.is_refuted = outcome == _CONFLICT

    def finish(self) -> None:
        if not self.is_refuted:
            raise WrongProofError("it does not add the empty clause")

    def _make_room(self, words: int, variables: int) -> None:
        old, used = self._store, self._store.counts[_ARENA_USED]
        known = len(old.is_true) // 2
        if used + words > len(old.arena) or variables > known:
            words += used - old.counts[_ARENA_DELETED]
            self._store = _new_store(words, 2 * variables if variables > known else known)
            _copy(old, self._store)


def _words_for(literals: Array) -> int:
    return len(literals) + (_FIRST - 1) * (len(literals) - int(np.count_nonzero(literals)))


def _highest_variable(literals: Array) -> int:
    return max(int(literals.max(initial=0)), -int(literals.min(initial=0)))


def _new_store(words: int, variables: int) -> _Store:
    """With half as much again to spare, so that copying to a new store is rare."""
    if (words := 1 + 3 * words // 2) >= 2**31:
        raise MemoryError("the clauses are too many to check")
    arena, buckets, literals = np.empty(words, np.int32), np.zeros(words // 8 | 1, np.int32), 2 * variables + 1
    tables = np.zeros(literals, np.int32), np.zeros(literals, np.bool_), np.empty(literals, np.int32)
    return _Store(arena, buckets, *tables, np.array([1, 0, 0], np.int64))


@helper
def _make_true(store: _Store, literal: int) -> bool:
    """Returns whether that is a conflict."""
    if not store.is_true[literal]:
        store.is_true[literal] = True
        store.trail[store.counts[_ASSIGNED]] = literal
        store.counts[_ASSIGNED] += 1
    return bool(store.is_true[-literal])


@helper
def _backtrack(store: _Store, assigned: int) -> None:
    for position in range(assigned, store.counts[_ASSIGNED]):
        store.is_true[store.trail[position]] = False
    store.counts[_ASSIGNED] = assigned


@helper
def _bucket(store: _Store, clause_id: int) -> int:
    return int(np.uint32(clause_id) % np.uint32(len(store.buckets)))


@helper
def _find(store: _Store, clause_id: int) -> int:
    clause = store.buckets[_bucket(store, clause_id)]
    while clause and store.arena[clause + _ID] != clause_id:
        clause = store.arena[clause + _NEXT]
    return int(clause)


@helper
def _end_of_run(numbers: Array, position: int) -> int:
    while numbers[position]:
        position += 1
    return position


@helper
def _add(store: _Store, clause_id: int, literals: Array, start: int, end: int) -> None:
    """A repeated literal is stored once. A tautology is left out, since it can imply nothing."""
    for position in range(start, end):
        if _make_true(store, literals[position]):
            _backtrack(store, 0)
            return
    arena, clause, size = store.arena, store.counts[_ARENA_USED], store.counts[_ASSIGNED]
    for position in range(size):
        arena[clause + _FIRST + position] = store.trail[position]
        store.occurrences[store.trail[position]] += 1
    _backtrack(store, 0)
    bucket = _bucket(store, clause_id)
    arena[clause + _ID], arena[clause + _SIZE], arena[clause + _NEXT] = clause_id, size, store.buckets[bucket]
    store.buckets[bucket] = clause
    store.counts[_ARENA_USED] += _FIRST + size


@helper
def _delete(store: _Store, clause_id: int) -> None:
    arena, clause, bucket = store.arena, _find(store, clause_id), _bucket(store, clause_id)
    if not clause:
        return
    before = store.buckets[bucket]
    if before == clause:
        store.buckets[bucket] = arena[clause + _NEXT]
    else:
        while arena[before + _NEXT] != clause:
            before = arena[before + _NEXT]
        arena[before + _NEXT] = arena[clause + _NEXT]
    for position in range(clause + _FIRST, clause + _FIRST + arena[clause + _SIZE]):
        store.occurrences[arena[position]] -= 1
    arena[clause + _ID] = 0
    store.counts[_ARENA_DELETED] += _FIRST + arena[clause + _SIZE]


@helper
def _follow(store: _Store, hints: Array, position: int, has_conflict: bool) -> tuple[int, int]:
    """Goes through the hints up to the next that is 0 or negative. Returns the outcome, and that position."""
    while hints[position] > 0:
        clause = _find(store, hints[position])
        if not clause:
            return _NO_SUCH_CLAUSE, position
        if not has_conflict:
            left = unit = 0
            for place in range(clause + _FIRST, clause + _FIRST + store.arena[clause + _SIZE]):
                is_left = not store.is_true[-store.arena[place]]
                left, unit = left + is_left, store.arena[place] if is_left else unit
            if left > 1:
                return _NOT_UNIT, position
            has_conflict = left == 0 or _make_true(store, unit)
        position += 1
    return _CONFLICT if has_conflict else _OPEN, position


@helper
def _is_rat(store: _Store, pivot: int, hints: Array, position: int) -> bool:
    assigned, named, last_id = store.counts[_ASSIGNED], 0, 0
    while hints[position]:
        clause_id = -hints[position]
        clause = _find(store, clause_id)
        if clause_id <= last_id or not clause:
            return False
        has_conflict = has_negation = False
        for place in range(clause + _FIRST, clause + _FIRST + store.arena[clause + _SIZE]):
            if store.arena[place] == -pivot:
                has_negation = True
            else:
                has_conflict |= _make_true(store, -store.arena[place])
        outcome, position = _follow(store, hints, position + 1, has_conflict)
        if outcome != _CONFLICT or not has_negation:
            return False
        _backtrack(store, assigned)
        named, last_id = named + 1, clause_id
    return bool(named == store.occurrences[-pivot])


@helper
def _justify(store: _Store, steps: Steps, start: int, end: int, first_hint: int) -> int:
    """_CONFLICT if the clause with these literals may be added, or else a fault."""
    has_conflict = False
    for position in range(start, end):
        has_conflict |= _make_true(store, -steps.literals[position])
    outcome, position = _follow(store, steps.hints, first_hint, has_conflict)
    if outcome == _OPEN:
        if start == end or (position > first_hint and not steps.hints[position]):
            outcome = _NO_CONFLICT
        else:
            outcome = _CONFLICT if _is_rat(store, steps.literals[start], steps.hints, position) else _NOT_RAT
    _backtrack(store, 0)
    return outcome


@kernel
def _check(store: _Store, steps: Steps) -> tuple[int, int]:
    """Stops at the empty clause with _CONFLICT, or at a fault. Returns the outcome, and that step's id."""
    start = first_hint = 0
    for clause_id in steps.ids:
        end, hints_end = _end_of_run(steps.literals, start), _end_of_run(steps.hints, first_hint)
        if clause_id:
            outcome = _ID_IN_USE if _find(store, clause_id) else _justify(store, steps, start, end, first_hint)
            if outcome != _CONFLICT or start == end:
                return outcome, clause_id
            _add(store, clause_id, steps.literals, start, end)
        else:
            for position in range(first_hint, hints_end):
                _delete(store, steps.hints[position])
        start, first_hint = end + 1, hints_end + 1
    return _OPEN, 0


@kernel
def _load(store: _Store, literals: Array) -> None:
    start, clause_id = 0, 1
    while start < len(literals):
        end = _end_of_run(literals, start)
        _add(store, clause_id, literals, start, end)
        start, clause_id = end + 1, clause_id + 1


@kernel
def _copy(old: _Store, new: _Store) -> None:
    clause = 1
    while clause < old.counts[_ARENA_USED]:
        end = clause + _FIRST + old.arena[clause + _SIZE]
        if old.arena[clause + _ID]:
            _add(new, old.arena[clause + _ID], old.arena, clause + _FIRST, end)
        clause = end
