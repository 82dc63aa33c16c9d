"""The state that local searches share: an assignment, its false clauses, and each variable's break count.

A flip updates all of it by reading only the clauses that contain the flipped variable.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.jit.kernels import Array, helper, kernel, random_below, random_state


class Walk(NamedTuple):
    values: Array
    support: Array
    """For each clause, `support_from` summed over the variables of its true literals. 0 means that it is false."""
    breaks: Array
    """For each variable, its break count: the number of clauses in which it has the only true literal."""
    false_clauses: Array
    position_among_false: Array
    random: Array
    affected: Array
    """Scratch space for `flip_long`."""


def new_walk(index: ClauseIndex, seed: int) -> Walk:
    variables, clauses = len(index.occurrence_starts) // 2, len(index.clause_starts) - 1
    return Walk(
        values=np.zeros(variables, np.bool_),
        support=np.zeros(clauses, np.int64),
        breaks=np.zeros(variables, np.uint32),
        false_clauses=np.zeros(clauses, np.uint32),
        position_among_false=np.zeros(clauses, np.uint32),
        random=random_state(seed),
        affected=np.zeros(clauses, np.uint32),
    )


@helper
def support_from(variable: int) -> int:
    """What a true literal adds to its clause's support, which packs two sums into one word.

    The low 32 bits count the true literals, and the high 32 bits add up their variables. So when a clause has one true
    literal, its variable can be read off without scanning the clause.
    """
    return (variable << 32) | 1


@helper
def true_literals(support: Any) -> Any:
    return support & 0xFFFFFFFF


@helper
def sole_variable(support: Any) -> Any:
    return np.uint32(support >> 32)


@helper
def add_false(walk: Walk, clause: int, false_count: int) -> int:
    walk.false_clauses[np.uint32(false_count)] = clause
    walk.position_among_false[clause] = false_count
    return false_count + 1


@helper
def remove_false(walk: Walk, clause: int, false_count: int) -> int:
    moved, position = walk.false_clauses[np.uint32(false_count - 1)], walk.position_among_false[clause]
    walk.false_clauses[position] = moved
    walk.position_among_false[moved] = position
    return false_count - 1


@kernel
def restart(index: ClauseIndex, walk: Walk) -> int:
    """Draw a random assignment. Returns the number of false clauses."""
    for variable in range(len(walk.values)):
        walk.values[variable] = random_below(walk.random, 2)
    return recount(index, walk)


@helper
def recount(index: ClauseIndex, walk: Walk) -> int:
    """Recompute everything else from the walk's `values`. Returns the number of false clauses."""
    for variable in range(len(walk.values)):
        walk.breaks[variable] = 0
    false_count = 0
    for clause in range(len(walk.support)):
        support = 0
        for code in clause_of(index, clause):
            support += support_from(code >> 1) * (walk.values[code >> 1] != (code & 1))
        walk.support[clause] = support
        if true_literals(support) == 1:
            walk.breaks[sole_variable(support)] += 1
        elif true_literals(support) == 0:
            false_count = add_false(walk, clause, false_count)
    return false_count


@helper
def flip(index: ClauseIndex, walk: Walk, code: int, false_count: int) -> int:
    """Make the false literal `code` true. Returns the new number of false clauses."""
    variable = code >> 1
    contribution = support_from(variable)
    walk.values[variable] = not (code & 1)
    was_false = false_count
    for clause in clauses_with(index, code):
        before = walk.support[clause]
        walk.support[clause] = before + contribution
        if before == 0:
            false_count = remove_false(walk, clause, false_count)
        else:
            # Avoids a branch that is often mispredicted: in the other case, 0 is taken from the flipped variable.
            was_sole = true_literals(before) == 1
            walk.breaks[np.uint32(sole_variable(before) if was_sole else variable)] -= was_sole
    repaired = was_false - false_count
    for clause in clauses_with(index, code ^ 1):
        after = walk.support[clause] - contribution
        walk.support[clause] = after
        if after == 0:
            false_count = add_false(walk, clause, false_count)
        else:
            is_sole = true_literals(after) == 1
            walk.breaks[np.uint32(sole_variable(after) if is_sole else variable)] += is_sole
    walk.breaks[variable] = repaired
    return false_count


@helper
def flip_long(index: ClauseIndex, walk: Walk, code: int, false_count: int) -> int:
    """The same as `flip`, but quicker on long clauses.

    Most long clauses have several true literals, so a flip changes no break count through them. A first pass without
    branches updates all supports, and lists the few clauses that need more work.
    """
    variable = code >> 1
    contribution = support_from(variable)
    walk.values[variable] = not (code & 1)
    was_false = false_count
    count = _shift_support(index, walk, code, contribution, 2)
    for clause in walk.affected[:count]:
        before = walk.support[clause] - contribution
        if before:
            walk.breaks[sole_variable(before)] -= 1
        else:
            false_count = remove_false(walk, clause, false_count)
    walk.breaks[variable] = was_false - false_count
    count = _shift_support(index, walk, code ^ 1, -contribution, 1)
    for clause in walk.affected[:count]:
        after = walk.support[clause]
        if after:
            walk.breaks[sole_variable(after)] += 1
        else:
            false_count = add_false(walk, clause, false_count)
    return false_count


@helper
def _shift_support(index: ClauseIndex, walk: Walk, code: int, change: int, most_true: int) -> Any:
    """Add `change` to the support of each clause that contains the literal.

    Lists in `walk.affected` those that now have at most `most_true` true literals, and returns their number.
    """
    count = np.uint64(0)
    for clause in clauses_with(index, code):
        support = walk.support[clause] + change
        walk.support[clause] = support
        walk.affected[count] = clause
        count += np.uint64(true_literals(support) <= most_true)
    return count
