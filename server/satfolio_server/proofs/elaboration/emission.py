"""Puts the derivations in order as LRAT steps. Each clause is deleted after its last use."""

from collections.abc import Iterator

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.proofs.elaboration.derivations import EMPTY, unit_lemma
from satfolio_server.proofs.elaboration.history import FIRST, SIZE, History
from satfolio_server.proofs.steps import Steps


def lrat_steps(history: History, blocks: list[Array], last_use: Array) -> Iterator[Steps]:
    """Uses up the blocks."""
    ids = np.arange(len(last_use), dtype=np.int32)
    ids[0] = history.originals  # No clause has the number 0, so this entry holds the last id that was given out.
    if len(unused := 1 + np.flatnonzero(last_use[1 : history.originals + 1] == 0)):
        yield Steps(np.zeros(1, np.int32), np.zeros(1, np.int32), np.append(unused, 0).astype(np.int32))
    while blocks:
        derivations = blocks.pop()[::-1].copy()
        lemmas = derivations[np.flatnonzero(np.roll(derivations, 1) == 0)]
        clauses = history.clauses[lemmas[lemmas < len(history.clauses)]]
        sizes = 2 * len(lemmas), 3 * len(lemmas) + int(history.arena[clauses + SIZE].sum()), 2 * len(derivations)
        steps = Steps(*(np.empty(size, np.int32) for size in sizes))
        counts = _emit(history, derivations, last_use, ids, steps)
        yield Steps(*(array[:count] for array, count in zip(steps, counts, strict=True)))


@helper
def _put_literal(code: int, literals: Array, count: int) -> int:
    literals[count] = -(code >> 1) if code & 1 else code >> 1
    return count + 1


@helper
def _put_lemma(history: History, lemma: int, literals: Array, count: int) -> int:
    if lemma < len(history.clauses):
        clause, pivot = history.clauses[lemma], history.pivots[lemma]
        count = _put_literal(pivot, literals, count)
        for place in range(clause + FIRST, clause + FIRST + history.arena[clause + SIZE]):
            if history.arena[place] != pivot:
                count = _put_literal(history.arena[place], literals, count)
    elif lemma != unit_lemma(history, EMPTY):
        count = _put_literal(lemma - unit_lemma(history, 0), literals, count)
    literals[count] = 0
    return count + 1


@kernel
def _emit(history: History, derivations: Array, last_use: Array, ids: Array, steps: Steps) -> tuple[int, int, int]:
    start = count = literals = hints = 0
    while start < len(derivations):
        lemma, end = derivations[start], start + 1
        ids[0] += 1
        steps.ids[count], count = ids[0], count + 1
        literals = _put_lemma(history, lemma, steps.literals, literals)
        while derivations[end]:
            hint = derivations[end]
            steps.hints[hints] = ids[hint] if hint > 0 else -ids[-hint]
            hints, end = hints + 1, end + 1
        steps.hints[hints] = 0
        hints = first_deleted = hints + 1
        for position in range(start + 1, end if lemma != unit_lemma(history, EMPTY) else 0):
            number = abs(derivations[position])
            if lemma in (number, last_use[number]):  # A copy without repeats has the clause itself as its hint.
                steps.hints[hints], hints = ids[number], hints + 1
        if hints > first_deleted:
            steps.ids[count] = steps.literals[literals] = steps.hints[hints] = 0
            count, literals, hints = count + 1, literals + 1, hints + 1
        ids[lemma], start = ids[0], end + 1
    return count, literals, hints
