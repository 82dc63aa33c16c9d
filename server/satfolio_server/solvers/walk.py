"""The state that local searches share: an assignment, its false clauses, and what each flip would break."""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.jit.kernels import Array, helper, kernel, random_below, random_state


class Walk(NamedTuple):
    values: Array
    support: Array
    """For each clause, `share_of` summed over its true literals."""
    breaks: Array
    """For each variable, the clauses that it alone makes true."""
    false_clauses: Array
    position_among_false: Array
    random: Array
    sifted: Array
    """Scratch space for `flip_sifting`."""


def new_walk(index: ClauseIndex, seed: int) -> Walk:
    variables, clauses = len(index.occurrence_starts) // 2, len(index.clause_starts) - 1
    return Walk(
        values=np.zeros(variables, np.bool_),
        support=np.zeros(clauses, np.int64),
        breaks=np.zeros(variables, np.uint32),
        false_clauses=np.zeros(clauses, np.uint32),
        position_among_false=np.zeros(clauses, np.uint32),
        random=random_state(seed),
        sifted=np.zeros(clauses, np.uint32),
    )


@helper
def share_of(variable: int) -> int:
    """The low half of a sum of these counts true literals. While that is 1, the high half is the variable."""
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
    """Bring the walk in line with its `values`. Returns the number of false clauses."""
    for variable in range(len(walk.values)):
        walk.breaks[variable] = 0
    false_count = 0
    for clause in range(len(walk.support)):
        support = 0
        for code in clause_of(index, clause):
            support += share_of(code >> 1) * (walk.values[code >> 1] != (code & 1))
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
    share = share_of(variable)
    walk.values[variable] = not (code & 1)
    was_false = false_count
    for clause in clauses_with(index, code):
        before = walk.support[clause]
        walk.support[clause] = before + share
        if before == 0:
            false_count = remove_false(walk, clause, false_count)
        else:
            # Without a branch, which would be mispredicted often: others change the flipped variable by 0.
            was_sole = true_literals(before) == 1
            walk.breaks[np.uint32(sole_variable(before) if was_sole else variable)] -= was_sole
    repaired = was_false - false_count
    for clause in clauses_with(index, code ^ 1):
        after = walk.support[clause] - share
        walk.support[clause] = after
        if after == 0:
            false_count = add_false(walk, clause, false_count)
        else:
            is_sole = true_literals(after) == 1
            walk.breaks[np.uint32(sole_variable(after) if is_sole else variable)] += is_sole
    walk.breaks[variable] = repaired
    return false_count


@helper
def flip_sifting(index: ClauseIndex, walk: Walk, code: int, false_count: int) -> int:
    """The same as `flip`, but quicker on long clauses, nearly all of which have other true literals to spare."""
    variable = code >> 1
    share = share_of(variable)
    walk.values[variable] = not (code & 1)
    was_false = false_count
    count = _shift_support(index, walk, code, share, 2)
    for clause in walk.sifted[:count]:
        before = walk.support[clause] - share
        if before:
            walk.breaks[sole_variable(before)] -= 1
        else:
            false_count = remove_false(walk, clause, false_count)
    walk.breaks[variable] = was_false - false_count
    count = _shift_support(index, walk, code ^ 1, -share, 1)
    for clause in walk.sifted[:count]:
        after = walk.support[clause]
        if after:
            walk.breaks[sole_variable(after)] += 1
        else:
            false_count = add_false(walk, clause, false_count)
    return false_count


@helper
def _shift_support(index: ClauseIndex, walk: Walk, code: int, change: int, most_true: int) -> Any:
    """Sifts out, without a branch, the clauses that end with at most `most_true` true literals, and counts them."""
    count = np.uint64(0)
    for clause in clauses_with(index, code):
        support = walk.support[clause] + change
        walk.support[clause] = support
        walk.sifted[count] = clause
        count += np.uint64(true_literals(support) <= most_true)
    return count
