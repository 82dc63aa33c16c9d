"""The kinds of formula that the tester draws, and how often. Large kinds are easy, and rare because of their cost."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from benchmarks.random_tester.circuits import Clauses, circuit_formula, scrambled, signed
from benchmarks.random_tester.odd_circuits import odd_circuit_formula, wide_miter


@dataclass(frozen=True)
class Kind:
    make: Callable[[Random], Clauses]
    weight: float
    is_trivial: bool = False
    """Whether every complete member must answer it. On other kinds, one that is asked for by name may time out."""
    assumptions: int = 0
    """At least so many are made."""
    copies: int = 1
    """The clauses are sent so many times over."""


def messy(random: Random) -> Clauses:
    """With repeated literals, tautologies, gaps between the numbers, and now and then an empty clause or no clause."""
    numbers = random.sample(range(1, 40), random.randint(1, 12))
    lengths = random.choices((0, 1, 2, 3, 4, 6), (0.1, 4, 20, 50, 10, 10), k=random.randint(0, 7 * len(numbers)))
    return [signed(random, random.choices(numbers, k=length)) for length in lengths]


def uniform(random: Random) -> Clauses:
    """Random k-SAT near the threshold, where solvers have to search."""
    length, ratio, most = random.choice(
        ((2, 1.2, 60), (3, 4.3, 45), (3, 4.3, 45), (3, 3.5, 45), (4, 10, 20), (5, 21, 13))
    )
    variables = random.randint(12, most)
    return _uniform(random, variables, int(ratio * variables), length)


def pigeons(random: Random) -> Clauses:
    """For counting and symmetry breaking. With a clause dropped, too many pigeons may fit after all."""
    holes = random.randint(2, 5)
    rows = [[holes * pigeon + hole + 1 for hole in range(holes)] for pigeon in range(holes + random.randint(0, 1))]
    columns = zip(*rows, strict=True)
    clauses = rows + [[-a, -b] for column in columns for a, b in itertools.combinations(column, 2)]
    return scrambled(random, clauses)[random.choice((0, 0, 1)) :]


def parities(random: Random) -> Clauses:
    """For Gaussian elimination."""
    variables, clauses = random.randint(5, 16), []
    for _ in range(variables + random.randint(-2, 3)):
        chosen, parity = random.sample(range(1, variables + 1), random.randint(2, 5)), random.getrandbits(1)
        rows = itertools.product(*((variable, -variable) for variable in chosen))
        clauses += [list(row) for row in rows if sum(literal < 0 for literal in row) % 2 == parity]
    return scrambled(random, clauses)[random.choice((0, 0, 1)) :]


def sparse(random: Random) -> Clauses:
    """Variable numbers up to the default limit, where the assignment no longer fits one gRPC message."""
    numbers = random.sample(range(1, 1 << random.choice((8, 12, 16, 16, 20, 20, 23, 27))), 40)
    return [[numbers[abs(v)] if v > 0 else -numbers[-v] for v in clause] for clause in messy(random)]


def long_clauses(random: Random) -> Clauses:
    """Longer than a counter of 6, 8 or 16 bits can count. Units may leave only a few literals of the longest open."""
    length = random.choices((8, 70, 300, 70_000), (30, 30, 30, 1))[0]
    longest = signed(random, range(1, length + 1))
    falsified = longest[random.choice((0, 1, 3, length)) :]
    repetitive = random.choices(longest[:5], k=length)
    return [longest, repetitive, *messy(random)[:20], *([-literal] for literal in falsified)]


def padded(*sizes: tuple[int, int]) -> Callable[[Random], Clauses]:
    """Easily satisfied 3-SAT of one of these numbers of variables and clauses, which may have a small formula in it."""

    def make(random: Random) -> Clauses:
        variables, count = random.choice(sizes)
        hidden = signed(random, range(1, variables + 1))
        padding = _uniform(random, variables, count, 3)
        if count > 3 * variables:  # So dense a formula is satisfiable only by design.
            padding = [[hidden[abs(first) - 1], *rest] for first, *rest in padding]
        return padding + random.choice((messy, uniform, pigeons, circuit_formula, lambda _: []))(random)

    return make


def _uniform(random: Random, variables: int, count: int, length: int) -> Clauses:
    return [signed(random, random.sample(range(1, variables + 1), length)) for _ in range(count)]


KINDS = {
    "messy": Kind(messy, 25, is_trivial=True),
    "uniform": Kind(uniform, 20, is_trivial=True),
    "circuit": Kind(circuit_formula, 42),
    "odd-circuit": Kind(odd_circuit_formula, 4),
    # Past the 500 variables that gate recovery samples.
    "wide-miter": Kind(lambda random: wide_miter(random, 200), 0.05),
    "pigeons": Kind(pigeons, 5, is_trivial=True),
    "parities": Kind(parities, 4, is_trivial=True),
    "sparse": Kind(sparse, 1.5, is_trivial=True),
    "long-clauses": Kind(long_clauses, 1),
    # Either side of the 200 variables up to which look-ahead uses bit sets.
    "medium": Kind(padded((190, 400), (200, 500), (210, 500), (260, 600), (1000, 2500)), 1),
    # Either side of the 160K up to which a solver parses for itself, and past look-ahead's 2**15 clauses, counting's
    # 2**14 vertices and 20,000 clauses, and the buffers of 256K.
    "large": Kind(padded((4000, 9000), (4000, 11_000), (150, 34_000), (17_000, 34_000)), 0.15),
    # Past the blocks of 2**18 literals, the chunks of 1M, the features' work limits, and the policy's large formulas.
    "very-large": Kind(padded((40_000, 90_000), (90_000, 220_000)), 0.04),
    # Past the 20 million literals at which symmetry breaking gives up.
    "huge": Kind(padded((10_000, 25_000)), 0.002, copies=210),
    # Past a socket's buffer.
    "many-assumptions": Kind(messy, 0.05, assumptions=100_000),
}
