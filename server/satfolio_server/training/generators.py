"""The four distributions of Xu, Hoos and Leyton-Brown's study of hierarchical hardness models, and loose 3-SAT.

At its default size, each of the four gives satisfiable and unsatisfiable formulas in like numbers. Imports nothing
heavy.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random

Clauses = list[list[int]]

_PHASE_TRANSITION = 4.26
_COLOURS, _REACH = 5, 4
"""A ring where each vertex is joined to the next four needs five colours."""


def _random_3sat(random: Random, variables: int, ratio: float) -> Clauses:
    return [
        [variable * random.choice((-1, 1)) for variable in random.sample(range(1, variables + 1), 3)]
        for _ in range(round(ratio * variables))
    ]


def _loose_3sat(random: Random, most_variables: int) -> Clauses:
    """Far below the phase transition, where formulas of any size are satisfiable and easy for local search."""
    return _random_3sat(random, round(most_variables / 10 ** random.random()), random.uniform(1.5, 3.5))


def _exactly_one(variables: Iterable[int]) -> Clauses:
    variables = list(variables)
    return [variables, *([-first, -second] for first, second in itertools.combinations(variables, 2))]


def _lines_through(entry: tuple[int, ...]) -> set[tuple[int, ...]]:
    """A Latin square has one entry for each cell, for each symbol in a row, and for each symbol in a column."""
    row, column, symbol = entry
    return {(0, row, column), (1, row, symbol), (2, column, symbol)}


def _quasigroup_completion(random: Random, largest_order: int) -> Clauses:
    """Complete a Latin square whose given cells leave each line a choice, but need not have a completion."""
    order = random.randint(largest_order * 3 // 4, largest_order)
    choices: dict[tuple[int, ...], set[tuple[int, ...]]] = defaultdict(set)
    for entry in itertools.product(range(order), repeat=3):
        for line in _lines_through(entry):
            choices[line].add(entry)
    cells = list(itertools.product(range(order), repeat=2))
    for cell in random.sample(cells, round(random.uniform(0.52, 0.66) * len(cells))):
        entry = random.choice(sorted(choices[0, *cell]))
        settled = _lines_through(entry)
        ruled_out = set().union(*(choices[line] for line in settled))
        touched = {line for other in ruled_out for line in _lines_through(other)} - settled
        if not any(choices[line] <= ruled_out for line in touched):
            for line in settled:
                del choices[line]
            for line in touched:
                choices[line] -= ruled_out
    variable_of = {entry: number for number, entry in enumerate(sorted(set().union(*choices.values())), 1)}
    return [
        clause for entries in choices.values() for clause in _exactly_one(map(variable_of.__getitem__, sorted(entries)))
    ]


def _small_world_colouring(random: Random, most_vertices: int) -> Clauses:
    """Colour a ring lattice of which a few edges have been moved at random."""
    vertices = random.randint(most_vertices // 2, most_vertices)
    edges = [(v, (v + step) % vertices) for v in range(vertices) for step in range(1, _REACH + 1)]
    for moved in random.sample(range(len(edges)), round(len(edges) / 64)):
        edges[moved] = (edges[moved][0], (edges[moved][0] + random.randrange(1, vertices)) % vertices)
    colours = [range(1 + _COLOURS * vertex, 1 + _COLOURS * (vertex + 1)) for vertex in range(vertices)]
    differ = [[-a, -b] for first, second in edges for a, b in zip(colours[first], colours[second], strict=True)]
    return [*(clause for choices in colours for clause in _exactly_one(choices)), *differ]


@dataclass(frozen=True)
class Family:
    make: Callable[[Random, int], Clauses]
    size_means: str
    size: int
    smallest: int


FAMILIES = {
    "rand3sat-var": Family(
        lambda random, size: _random_3sat(random, size, _PHASE_TRANSITION + random.uniform(-1, 1)), "variables", 175, 3
    ),
    "rand3sat-fix": Family(lambda random, size: _random_3sat(random, size, _PHASE_TRANSITION), "variables", 175, 3),
    "rand3sat-loose": Family(_loose_3sat, "most variables", 10_000, 30),
    "qcp": Family(_quasigroup_completion, "largest order", 32, 3),
    "sw-gcp": Family(_small_world_colouring, "most vertices", 120, 20),
}
