"""Small formulas, and plain references to judge answers by."""

import contextlib
import io
import itertools
import os
from random import Random

import numpy as np

from satfolio_server.formula import memory_file
from satfolio_server.formula.dimacs import read_dimacs
from satfolio_server.formula.shape import Limits
from satfolio_server.formula.stored import map_formula

LIMITS = Limits(variables=2**27, unpacked_bytes=2**30, stored_bytes=2**30)
XOR_GATE = [[-3, 1, 2], [-3, -1, -2], [3, -1, 2], [3, 1, -2], [3]]
"""A satisfiable circuit that no transform answers."""


def dimacs(clauses):
    variables = max((abs(literal) for clause in clauses for literal in clause), default=0)
    lines = [f"p cnf {variables} {len(clauses)}", *(" ".join(map(str, [*clause, 0])) for clause in clauses)]
    return "\n".join([*lines, ""]).encode()


def flat(clauses):
    return np.array([literal for clause in clauses for literal in (*clause, 0)], "<i4").tobytes()


def units(literals):
    return [[literal] for literal in literals]


@contextlib.contextmanager
def holding(data=b""):
    """An unsealed memory file."""
    file = memory_file.create()
    try:
        memory_file.write_at(file, data, 0)
        yield file
    finally:
        os.close(file)


def contents(file):
    return os.pread(file, os.fstat(file).st_size, 0)


@contextlib.contextmanager
def stored(text, relaxed=False, limits=LIMITS, assumptions=()):
    """The memory file and shape that a worker would be given."""
    with holding() as file:
        yield file, read_dimacs(io.BufferedReader(io.BytesIO(text)), file, limits, relaxed, assumptions)


def parse(text, **options):
    with stored(text, **options) as (file, _):
        return map_formula(file)


def clauses_as_sent(formula):
    clauses = [[]]
    for literal in formula.literals.tolist():
        if literal:
            clauses[-1].append(int(np.sign(literal) * formula.sent_numbers[abs(literal) - 1]))
        else:
            clauses.append([])
    return clauses[:-1]


def messy_formula(random, most_variables=9):
    """Either answer is likely. It has repeated literals, tautologies and gaps between numbers."""
    numbers = random.sample(range(1, 40), random.randint(1, most_variables))
    return [
        [random.choice(numbers) * random.choice((-1, 1)) for _ in range(random.choice((1, 2, 2, 3, 3, 3, 3, 4, 6)))]
        for _ in range(random.randint(0, 6 * len(numbers)))
    ]


def messy_assumptions(random, clauses):
    """Some are repeated, contradictory, or of variables that occur nowhere else."""
    numbers = [abs(literal) for clause in clauses for literal in clause] + random.sample(range(1, 60), 2)
    return tuple(random.choice(numbers) * random.choice((-1, 1)) for _ in range(random.randint(0, 5)))


def uniform_formula(random, variables, clauses, length=3):
    return [
        [variable * random.choice((-1, 1)) for variable in random.sample(range(1, variables + 1), length)]
        for _ in range(clauses)
    ]


def hard_formula():
    """No solver here answers it within minutes."""
    return uniform_formula(Random(0), 900, 4300)


def satisfies(clauses, assignment):
    true = set(assignment)
    return not any(-literal in true for literal in true) and all(true.intersection(clause) for clause in clauses)


def brute_force(clauses):
    variables = sorted({abs(literal) for clause in clauses for literal in clause})
    return any(satisfies(clauses, signs) for signs in itertools.product(*((v, -v) for v in variables)))
