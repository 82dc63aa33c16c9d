"""Damages LRAT proofs at random, in the ways that a faulty solver might."""

from collections.abc import Sequence
from random import Random

from benchmarks.random_tester.lrat import Step

Clauses = list[list[int]]


def mutated(random: Random, clauses: Clauses, steps: Sequence[Step]) -> tuple[Clauses, list[Step]]:
    """One change to the formula or the proof. Ids stay consecutive, and no lemma gains a variable twice."""
    clauses, steps = list(clauses), list(steps)
    position = random.choice([position for position, step in enumerate(steps) if step.id])
    step = steps[position]
    literals, hints = list(step.literals), list(step.hints)
    others = sorted({abs(literal) for clause in clauses for literal in clause} - set(map(abs, literals)))
    hint, literal = random.randrange(len(hints)), random.randrange(len(literals) or 1)
    steps[position] = Step(step.id, literals, hints)
    match random.randrange(12):
        case 0 if literals:
            literals[literal] *= -1
        case 1 if literals:
            del literals[literal]
        case 2 if others:
            literals[literal : literal + 1] = [random.choice(others) * random.choice((-1, 1))]
        case 3 if others:
            literals.append(random.choice(others) * random.choice((-1, 1)))
        case 4 if len(hints) > 1:
            del hints[hint]
        case 5:
            hints.insert(random.randrange(len(hints)), hints.pop(hint))
        case 6:
            hints.insert(hint, random.randint(1, step.id + 2))
        case 7:
            steps.insert(position, Step(0, [], [hints[hint]]))
        case 8:
            del steps[position:]
        case 9:
            steps[position:] = [Step(step.id, [], hints)]
        case 10:
            changed = random.randrange(len(clauses))
            clauses[changed] = [-first for first in clauses[changed][:1]] + clauses[changed][1:]
        case _:
            hints[hint] = random.randint(1, step.id + 2)
    return clauses, steps


def as_text(steps: Sequence[Step]) -> bytes:
    lines = ([step.id, *step.literals, 0, *step.hints] if step.id else [1, "d", *step.hints] for step in steps)
    return "".join(" ".join(map(str, line)) + " 0\n" for line in lines).encode()
