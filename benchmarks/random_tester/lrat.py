"""A plain reference for LRAT without RAT steps, which shares no code with the daemon, and a reader of binary proofs.

It is as strict as the strictest tools: ids have no gaps, lemmas are no tautologies and use no new variables, and a
hinted clause with a repeated literal is not unit.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Step(NamedTuple):
    id: int
    """0 for a deletion, whose hints are the ids to delete."""
    literals: list[int]
    hints: list[int]


def _numbers_up_to_zero(binary: Iterator[int]) -> list[int]:
    numbers, code, shift = [], 0, 0
    for byte in iter(binary.__next__, 0):
        code, shift = code | (byte & 127) << shift, shift + 7
        if byte < 128:
            numbers.append(-(code >> 1) if code & 1 else code >> 1)
            code = shift = 0
    return numbers


def drat_as_text(proof: bytes) -> bytes:
    binary = iter(proof)
    lines = ([*{"a": "", "d": "d"}[chr(kind)], *_numbers_up_to_zero(binary), "0\n"] for kind in binary)
    return "".join(" ".join(map(str, line)) for line in lines).encode()


def parse_lrat(proof: bytes, is_binary: bool) -> list[Step]:
    steps, binary = [], iter(proof)
    for kind in binary if is_binary else ():
        clause_id, *literals = _numbers_up_to_zero(binary) if {"a": True, "d": False}[chr(kind)] else [0]
        steps.append(Step(clause_id, literals, _numbers_up_to_zero(binary)))
    for line in () if is_binary else proof.splitlines():
        clause_id, *numbers = map(int, line.replace(b" d ", b" 0 ").split(b" "))
        end = numbers.index(0)
        steps.append(Step(0 if b"d" in line else clause_id, numbers[:end], numbers[end + 1 : -1]))
    return steps


def faults_of_lrat(clauses: Sequence[Sequence[int]], steps: Sequence[Step]) -> str | None:
    known, last_id = dict(enumerate(clauses, 1)), len(clauses)
    variables = {abs(literal) for clause in clauses for literal in clause}
    for step in steps:
        if not step.id:
            for clause_id in step.hints:
                known.pop(clause_id, None)
            continue
        false, last_id = set(step.literals), last_id + 1
        if step.id != last_id or any(-literal in false or abs(literal) not in variables for literal in false):
            return f"clause {step.id} is out of order, a tautology, or has a new variable"
        left = [0]
        for hint in step.hints:
            if hint not in known or len(left := [literal for literal in known[hint] if literal not in false]) > 1:
                return f"clause {step.id}: hint {hint} is missing or not unit"
            if not left:
                break
            false.add(-left[0])
        if left:
            return f"clause {step.id} has no conflict"
        if not step.literals:
            return None if step is steps[-1] else "steps follow the empty clause"
        known[step.id] = step.literals
    return "there is no empty clause"
