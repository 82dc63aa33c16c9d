"""Draws a case: a formula, a member, a way to call and a mix of options. A new option of the service belongs here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from benchmarks.random_tester.circuits import Clauses, signed
from benchmarks.random_tester.formulas import KINDS

PORTFOLIO = "portfolio"
"""In place of a member's name: the bundle chooses."""
SESSION = "session"
"""In place of a member's name: the clauses and queries go to an incremental session."""
_HIGHEST_VARIABLE = 1 << 27


@dataclass(frozen=True)
class Query:
    clauses: Clauses = field(repr=False)
    """In a session, these begin with the clauses of the query before."""
    assumptions: list[int] = field(repr=False)


@dataclass(frozen=True)
class Case:
    kind: str
    member: str
    queries: list[Query] = field(repr=False)
    """Only a session has more than one."""
    encoding: str = "clauses"
    core: bool = False
    proof: bool = False
    cores: int = 1
    variables: int = 0
    job: bool = False
    progress: bool = False
    check: bool = False
    proof_format: str = "drat"


def draw_case(seed: int, number: int, members: Sequence[str], kinds: Sequence[str]) -> Case:
    """A case depends on no other, so each can be run again alone."""
    random = Random(f"{seed}/{number}")
    (name,) = random.choices(kinds, [KINDS[name].weight for name in kinds])
    kind = KINDS[name]
    clauses = kind.make(random)
    (member,) = random.choices(members, [{PORTFOLIO: 5, SESSION: 1.5}.get(member, 1) for member in members])
    if member == SESSION:
        ends = sorted(random.choices(range(len(clauses) + 1), k=random.randint(0, 3)))
        ends += [len(clauses)] * random.randint(1, 2)
        queries = [Query(clauses[:end], draw_assumptions(random, clauses, kind.assumptions)) for end in ends]
        return Case(name, member, queries, core=True)
    encoding = random.choice(("clauses", "clauses", "array", "dimacs", "dimacs", "gzip"))
    job = random.random() < 0.04
    return Case(
        name,
        member,
        [Query(clauses, draw_assumptions(random, clauses, kind.assumptions))],
        encoding,
        core=random.random() < 0.35,
        proof=random.random() < 0.2 and kind.copies == 1,  # The checker would need every copy.
        cores=random.choice((1, 1, 1, 2, 3)),
        variables=random.choice((0, 0, 0, random.randint(1, 300))) if encoding in ("clauses", "array") else 0,
        job=job,
        progress=not job and random.random() < 0.05,
        check=random.random() < 0.2,
        proof_format=random.choice(("drat", "drat", "lrat", "binary-drat", "binary-lrat")),
    )


def draw_assumptions(random: Random, clauses: Clauses, at_least: int = 0) -> list[int]:
    """Often none. Others may repeat, conflict, or name variables that are in no clause."""
    if not at_least and random.random() < 0.45:
        return []
    variables = sorted({abs(literal) for clause in clauses for literal in clause}) or [1]
    count = min(len(variables), random.choice((1, 1, 2, 2, 3, 5, 8, 50)))
    assumptions = signed(random, random.sample(variables, count))
    if random.random() < 0.2:
        assumptions += signed(random, [random.randint(1, min(variables[-1] + 20, _HIGHEST_VARIABLE))])
    if random.random() < 0.08:
        assumptions.append(-random.choice(assumptions))
    if random.random() < 0.25:  # Some solvers open a decision level for each, and have room for one a variable.
        repeats = random.choice((1, 3, len(variables) + 1, 3 * len(variables), 10 * len(variables)))
        assumptions += [random.choice(assumptions)] * min(repeats, 50_000)
    if at_least:
        fresh = range(variables[-1] + 21, variables[-1] + 21 + at_least)
        assumptions += signed(random, fresh) if random.random() < 0.7 else random.choices(assumptions, k=at_least)
    random.shuffle(assumptions)
    return assumptions
