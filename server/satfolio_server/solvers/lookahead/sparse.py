"""Look-ahead search for any formula.

At each node, it probes for failed literals and asserts their negations. It then branches on the variable whose two
values both shorten many clauses, which keeps the tree small and balanced.
"""

from typing import Any

import numpy as np

from satfolio_server.formula.index import ClauseIndex
from satfolio_server.formula.propagation import SIZE, Trail, assume, is_free, new_trail, undo
from satfolio_server.jit.blocks import WORDS, lowest_bit, no_bits, write
from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.solvers.lookahead.probes import (
    NEWLY_FAILED,
    Probes,
    look_further,
    measure_impact,
    new_probes,
    preselect,
    start_lanes,
)
from satfolio_server.solvers.lookahead.refutation import ROOT, Tree, branch, new_tree, refute
from satfolio_server.solvers.lookahead.residual import OPEN, Residual, collect, new_residual, weigh

# What `_examine` returns in place of a literal.
_CONFLICT, _SATISFIED = -1, -2

# Probing ends after so many steps in a row without a failed literal.
_PATIENCE = 4


def solve(index: ClauseIndex, proof_stream: int = 0) -> Array | None:
    """Values that satisfy a formula without units, if there are any."""
    trail = new_trail(index)
    variables = len(trail.codes)
    tree = new_tree(proof_stream, variables + 1)  # Each node but the root has a variable of the trail to itself.
    found = _search(index, trail, new_residual(index), new_probes(variables), np.zeros((variables, 3), np.int64), tree)
    return trail.is_true[0::2] if found else None


@kernel
def _search(index: ClauseIndex, trail: Trail, residual: Residual, probes: Probes, path: Array, tree: Tree) -> bool:
    """`path` holds each decision and the sizes to go back to. A refuted decision's negation counts as implied."""
    depth, node = 0, ROOT
    while True:
        code = _examine(index, trail, residual, probes, tree, node)
        if code == _SATISFIED:
            return True
        if code != _CONFLICT:
            path[depth, 0], path[depth, 1], path[depth, 2] = code, trail.counters[SIZE], residual.sizes[OPEN]
            depth += 1
            if tree.stream:
                node = branch(tree, node, code)
        while code == _CONFLICT or not assume(index, trail, code):
            if not depth:
                return False
            if tree.stream:
                node = refute(tree, node)
            depth -= 1
            undo(index, trail, path[depth, 1])
            code, residual.sizes[OPEN] = path[depth, 0] ^ 1, path[depth, 2]


@helper
def _examine(index: ClauseIndex, trail: Trail, residual: Residual, probes: Probes, tree: Tree, node: Any) -> int:
    """Simplify the node, and return the literal to try first."""
    collect(index, trail, residual)
    if not residual.sizes[OPEN]:
        return _SATISFIED
    lanes, assigned = preselect(residual, probes), trail.counters[SIZE]
    if not _probe(index, trail, residual, probes, lanes, tree, node):
        return _CONFLICT
    if trail.counters[SIZE] > assigned:
        collect(index, trail, residual)
    weigh(index, trail, residual)
    measure_impact(trail, residual, probes, lanes)
    return _best_literal(trail, probes.impact)


@helper
def _probe(
    index: ClauseIndex, trail: Trail, residual: Residual, probes: Probes, lanes: int, tree: Tree, node: Any
) -> bool:
    """Propagate the probes until no more of them fail. Returns False on a conflict.

    The negation of a failed literal, and all that it implies, is made true in every lane.
    """
    start_lanes(probes, lanes)
    patience = _PATIENCE
    while patience:
        look_further(residual, probes)
        assigned = trail.counters[SIZE]
        if not _negate_failed(index, trail, probes, tree, node):
            return False
        for code in trail.codes[assigned : trail.counters[SIZE]]:
            write(probes.true_in, code, ~no_bits())
        patience = _PATIENCE if trail.counters[SIZE] > assigned else patience - 1
    return True


@helper
def _negate_failed(index: ClauseIndex, trail: Trail, probes: Probes, tree: Tree, node: Any) -> bool:
    for word in range(WORDS):
        bits = probes.failed[NEWLY_FAILED, word]
        while bits:
            code = probes.codes[64 * word + lowest_bit(bits)]
            bits &= bits - np.uint64(1)
            if tree.stream and is_free(trail, code):
                refute(tree, branch(tree, node, code))
            if trail.is_true[code] or (is_free(trail, code) and not assume(index, trail, code ^ 1)):
                return False
    return True


@helper
def _best_literal(trail: Trail, impact: Array) -> int:
    """Choose the variable with the largest product of its literals' impacts, which favours balanced splits.

    The literal with less impact is tried first, since its branch is likelier to be satisfiable.
    """
    best, best_score = _SATISFIED, -1.0
    for code in range(0, len(impact), 2):
        score = impact[code] * impact[code + 1]
        if score > best_score and is_free(trail, code):
            best, best_score = code + (impact[code + 1] < impact[code]), score
    return best
