"""Logs a search tree as a binary DRAT proof, of clauses that all follow by reverse unit propagation.

A node is a literal assumed under its ancestors: a decision or a probe. It is refuted when units propagate to a conflict
there, given the clauses of its refuted children. The proof then gains the clause that negates the path to the node, and
deletes the children's clauses.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.jit.kernels import Array, helper
from satfolio_server.proofs.formats import ADD, DELETE
from satfolio_server.solvers import native

ROOT = 0
"""The root is no node's child, so its number also marks the end of a list of children."""

# Columns of `Tree.nodes`. `_NEXT` links refuted siblings, and also freed nodes.
_PARENT, _CODE, _LAST_REFUTED, _NEXT = range(4)
# Fields of `Tree.spare`.
_LAST_USED, _LAST_FREED = range(2)


class Tree(NamedTuple):
    stream: int
    """0 if no proof is wanted. Callers then leave the tree alone."""
    put_byte: int
    nodes: Array
    spare: Array


def new_tree(stream: int, most_nodes: int) -> Tree:
    nodes = np.zeros((most_nodes if stream else 0, 4), np.uint32)
    return Tree(stream, native.address("putc_unlocked"), nodes, np.zeros(2, np.uint32))


@helper
def branch(tree: Tree, parent: Any, code: int) -> Any:
    node = tree.spare[_LAST_FREED]
    if node:
        tree.spare[_LAST_FREED] = tree.nodes[node, _NEXT]
    else:
        tree.spare[_LAST_USED] += 1
        node = tree.spare[_LAST_USED]
    tree.nodes[node, _PARENT], tree.nodes[node, _CODE], tree.nodes[node, _LAST_REFUTED] = parent, code, ROOT
    return np.int64(node)


@helper
def refute(tree: Tree, node: Any) -> Any:
    """Add the node's clause to the proof, and delete and free its children. Returns its parent."""
    _log(tree, ADD, node)
    child = tree.nodes[node, _LAST_REFUTED]
    while child:
        _log(tree, DELETE, child)
        sibling = tree.nodes[child, _NEXT]
        tree.nodes[child, _NEXT], tree.spare[_LAST_FREED] = tree.spare[_LAST_FREED], child
        child = sibling
    parent = tree.nodes[node, _PARENT]
    tree.nodes[node, _NEXT], tree.nodes[parent, _LAST_REFUTED] = tree.nodes[parent, _LAST_REFUTED], node
    return np.int64(parent)


@helper
def refute_upwards(tree: Tree, node: Any) -> None:
    """For a tree of two-way splits: go on to each parent whose other child is refuted too."""
    while True:
        parent = refute(tree, node)
        if node == ROOT or not tree.nodes[node, _NEXT]:
            return
        node = parent


@helper
def _log(tree: Tree, step: int, leaf: Any) -> None:
    native.call(tree.put_byte, step, tree.stream, 0)
    node = np.int64(leaf)
    while node != ROOT:
        rest = (np.int64(tree.nodes[node, _CODE]) ^ 1) + 2
        while rest:
            native.call(tree.put_byte, (rest & 127) | (128 if rest > 127 else 0), tree.stream, 0)
            rest >>= 7
        node = np.int64(tree.nodes[node, _PARENT])
    native.call(tree.put_byte, 0, tree.stream, 0)
