"""Judges a result with code that the daemon does not use: MiniSat 2.2 to solve, dratify and `lrat` to check."""

from collections.abc import Iterable, Iterator

import dratify
from pysat.solvers import Minisat22

from benchmarks.random_tester.cases import Case, Query
from benchmarks.random_tester.circuits import Clauses
from benchmarks.random_tester.lrat import drat_as_text, faults_of_lrat, parse_lrat
from satfolio_client import End, Result, Status

_FAILED_ENDS = (End.CRASHED, End.OUT_OF_MEMORY, End.WRONG_ASSIGNMENT)


class _CompactLiterals(dict[int, int]):
    """Numbers variables from 1 as they are met, since the solver and the checker allocate up to the highest."""

    def __init__(self) -> None:
        super().__init__({0: 0})

    def __missing__(self, literal: int) -> int:
        number = len(self) // 2 + 1
        self[abs(literal)], self[-abs(literal)] = number, -number
        return self[literal]

    def of(self, clauses: Clauses, assumptions: Iterable[int]) -> Iterator[list[int]]:
        """The clauses, and the assumptions as unit clauses."""
        yield from ([self[literal] for literal in clause] for clause in clauses)
        yield from ([self[literal]] for literal in assumptions)


def is_satisfiable(clauses: Clauses, assumptions: Iterable[int] = ()) -> bool:
    with Minisat22() as solver:
        solver.append_formula(_CompactLiterals().of(clauses, assumptions))
        return bool(solver.solve())


def faults_of(case: Case, query: Query, satisfiable: bool, result: Result, proof: bytes) -> Iterator[str]:
    """Each fault starts with its kind and a colon. Whether UNKNOWN is one is for the caller to say."""
    for step in result.trace:
        if step.end in _FAILED_ENDS:
            yield f"{step.end.name.lower().replace('_', ' ')}: {step.name or step.stage.name} {step.detail}"
    if result.status is (Status.UNSAT if satisfiable else Status.SAT):
        yield f"wrong status: {result.status.name} from {result.solver}"
    elif result.status is Status.SAT:
        yield from _faults_of_assignment(query, case.variables, result)
    elif result.status is Status.UNSAT:
        if case.core:
            yield from (f"{fault} (from {result.solver})" for fault in _faults_of_core(query, result.core))
        if case.proof:
            yield from _faults_of_proof(query, proof, case.proof_format)
        if result.checked != case.check:
            yield f"wrong check: checked is {result.checked}"
    if result.core is not None and not (case.core and result.status is Status.UNSAT):
        yield f"wrong core: one came unasked, or with {result.status.name}"
    if proof and result.status is not Status.UNSAT:
        yield f"wrong proof: one came with {result.status.name}"


def _faults_of_assignment(query: Query, declared: int, result: Result) -> Iterator[str]:
    literals = {*query.assumptions, *(literal for clause in query.clauses for literal in clause)}
    if max([declared, *map(abs, literals)]) > min(result.variables, 8 * len(result.bitmap)):
        yield f"wrong assignment: it ends at variable {result.variables}"
        return
    true = {v for v in literals if result.bitmap[(abs(v) - 1) // 8] >> (abs(v) - 1) % 8 & 1 == (v > 0)}
    if not true.issuperset(query.assumptions) or any(map(true.isdisjoint, query.clauses)):
        yield "wrong assignment: it falsifies a clause or an assumption"


def _faults_of_core(query: Query, core: list[int] | None) -> Iterator[str]:
    if core is None:
        yield "wrong core: there is none"
    elif len(set(core)) < len(core) or not set(core) <= set(query.assumptions):
        yield f"wrong core: {core[:20]} repeats a literal, or has one that was not assumed"
    elif set(core) != set(query.assumptions) and is_satisfiable(query.clauses, core):
        yield f"wrong core: the formula is satisfiable under {core[:20]}"


def _faults_of_proof(query: Query, proof: bytes, format: str) -> Iterator[str]:
    if "lrat" in format:
        clauses = [*query.clauses, *([literal] for literal in query.assumptions)]
        if fault := faults_of_lrat(clauses, parse_lrat(proof, "binary" in format)):
            yield f"wrong proof: {fault}"
    else:
        yield from _faults_of_drat(query, drat_as_text(proof) if "binary" in format else proof)


def _faults_of_drat(query: Query, proof: bytes) -> Iterator[str]:
    # The checker would accept no steps at all, where unit propagation refutes the formula.
    if proof.splitlines()[-1:] != [b"0"]:
        yield "wrong proof: it does not end in the empty clause"
        return
    compact, formula = _CompactLiterals(), dratify.CNF()
    for clause in compact.of(query.clauses, query.assumptions):
        formula.add_dimacs(clause)
    try:
        steps = " ".join(word if word == "d" else str(compact[int(word)]) for word in proof.decode().split())
        if not (verdict := dratify.check_proof(formula, steps)).ok:
            yield f"wrong proof: {verdict.reason}"
    except ValueError as error:
        yield f"wrong proof: {error}"
