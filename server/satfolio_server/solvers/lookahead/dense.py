"""DPLL for long clauses over few variables, such as random 5-SAT and 7-SAT.

On these formulas, probing seldom finds a failed literal, so it pays more to make each node cheap. Open nodes wait on a
stack, each as a set of true literals. The top 256 are transposed into the lanes of a batch, which propagates units and
chooses variables for all of them with bitwise operations. Neighbours on the stack share their first decisions, so the
clauses that those satisfy are skipped for the whole batch.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex
from satfolio_server.jit.blocks import (
    BITS,
    WORDS,
    has_bits,
    lowest_bit,
    new_blocks,
    transpose,
    write,
)
from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.solvers.lookahead.batch import LONGEST, Batch, list_open_rows, new_batch, renew_shared, sweep
from satfolio_server.solvers.lookahead.branching import (
    Scores,
    choose,
    list_occurrences,
    measure_lengths,
    new_scores,
    weigh,
)
from satfolio_server.solvers.lookahead.refutation import Tree, branch, new_tree, refute_upwards

_MOST_VARIABLES = 200
_MOST_CLAUSES = 1 << 15
# Passes of unit propagation in a node. Units that they miss are found in its children.
_SWEEPS = 3
_FAILED = -1


class Frontier(NamedTuple):
    stack: Array
    """By word and position: a bit for each literal code."""
    nodes: Array
    """The memory of `Batch.true_in`, which has the layout of `stack` while it is transposed."""
    decisions: Array
    """By position in `nodes`: the literal to try first, or `_FAILED`."""
    solved: Array
    """One block: the lanes that satisfy the formula."""
    tree_nodes: Array
    """By position in `stack`: that node's number in the proof's `Tree`. The last 256 are scratch space."""


def suits(index: ClauseIndex) -> bool:
    lengths = np.diff(index.clause_starts)
    is_small = len(index.occurrence_starts) // 2 <= _MOST_VARIABLES and 0 < len(lengths) <= _MOST_CLAUSES
    return bool(is_small and lengths.max() <= LONGEST and lengths.mean() > 3.5)


def solve(index: ClauseIndex, proof_stream: int = 0) -> Array | None:
    """Values that satisfy the formula, if there are any."""
    batch, codes = new_batch(index), len(index.occurrence_starts) - 1
    nodes = batch.true_in.reshape(-1, BITS)
    stack = np.zeros((len(nodes), BITS * (codes + 2)), np.uint64)
    stack[codes // 64, 0] = 1 << (codes + 1) % 64  # The root knows only that the padding is false.
    tree = new_tree(proof_stream, stack.shape[1])  # At each depth, only the children of one batch are needed.
    tree_nodes = np.zeros(len(tree.nodes) + BITS, np.uint32)
    frontier = Frontier(stack, nodes, np.zeros(BITS, np.int64), new_blocks(1), tree_nodes)
    if not _search(index, batch, new_scores(index), frontier, int(np.diff(index.clause_starts).max()), tree):
        return None
    word = int(frontier.solved.argmax())
    lane = np.uint64(1 << int(frontier.solved[0, word]).bit_length() - 1)
    return np.asarray(batch.true_in[0:codes:2, word] & lane != 0)


@kernel
def _search(index: ClauseIndex, batch: Batch, scores: Scores, frontier: Frontier, width: int, tree: Tree) -> bool:
    """The stack stays sorted by depth, with the children of at most one batch at each."""
    size, count = 1, 0
    while size:
        taken = min(size, BITS)
        size -= taken
        _pop_batch(batch, frontier, size, taken)
        if renew_shared(batch) or not count:
            count = list_open_rows(index, batch)
            list_occurrences(batch, scores, count, width)
        # With a constant width, the loops over a clause are unrolled.
        if width <= 5:
            failed, unfinished = _examine(batch, scores, count, 5)
        else:
            failed, unfinished = _examine(batch, scores, count, LONGEST)
        if has_bits(~unfinished):
            write(frontier.solved, 0, ~unfinished)
            return True
        weigh(batch, scores, count, ~failed)
        choose(batch, scores, ~failed)
        _list_decisions(scores, frontier.decisions)
        if tree.stream:
            _record(tree, frontier, size, taken)
        size = _push_children(batch, frontier, size, taken)
    return False


@helper
def _examine(batch: Batch, scores: Scores, count: int, width: int) -> tuple[Any, Any]:
    for _ in range(_SWEEPS):
        sweep(batch, count, width)
    return measure_lengths(batch, scores, count, width)


@helper
def _pop_batch(batch: Batch, frontier: Frontier, start: int, taken: int) -> None:
    """Move nodes from the stack into the batch. If there are fewer than 256, the spare lanes repeat the last."""
    for word in range(len(frontier.nodes)):
        for position in range(BITS):
            frontier.nodes[word, position] = frontier.stack[word, np.uint64(start + min(position, taken - 1))]
    transpose(batch.true_in)


@helper
def _list_decisions(scores: Scores, decisions: Array) -> None:
    for position in range(BITS):
        decisions[position] = _FAILED
    for code in range(len(scores.chosen)):
        for word in range(WORDS):
            bits = scores.chosen[code, word]
            while bits:
                decisions[WORDS * lowest_bit(bits) + word] = code
                bits &= bits - np.uint64(1)


@helper
def _record(tree: Tree, frontier: Frontier, size: int, taken: int) -> None:
    """Do in the tree what `_push_children` does on the stack."""
    nodes, scratch = frontier.tree_nodes, len(frontier.tree_nodes) - BITS
    for position in range(taken):
        nodes[scratch + position] = nodes[size + position]
    for position in range(taken):
        node, code = np.int64(nodes[scratch + position]), frontier.decisions[position]
        if code == _FAILED:
            refute_upwards(tree, node)
        else:
            nodes[size], nodes[size + 1] = branch(tree, node, code ^ 1), branch(tree, node, code)
            size += 2


@helper
def _push_children(batch: Batch, frontier: Frontier, size: int, taken: int) -> int:
    """Push the children of the nodes that have not failed, in order. Returns the new size of the stack."""
    transpose(batch.true_in)
    for position in range(taken):
        code = frontier.decisions[position]
        if code != _FAILED:
            _write_child(frontier, position, code ^ 1, size)
            _write_child(frontier, position, code, size + 1)
            size += 2
    return size


@helper
def _write_child(frontier: Frontier, parent: int, code: int, place: int) -> None:
    for word in range(len(frontier.nodes)):
        bit = np.uint64(word == code >> 6) << np.uint64(code & 63)
        frontier.stack[word, np.uint64(place)] = frontier.nodes[word, parent] | bit
