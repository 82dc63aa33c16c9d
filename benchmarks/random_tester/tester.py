"""Sends cases to a daemon, and counts the answers."""

import collections
import gzip
import io
import json
import subprocess
from collections.abc import Iterator

import numpy as np

from benchmarks.daemon import SATFOLIO
from benchmarks.random_tester.cases import PORTFOLIO, SESSION, Case, Query
from benchmarks.random_tester.checks import faults_of, is_satisfiable
from benchmarks.random_tester.formulas import KINDS
from satfolio_client import Client, End, InvalidInput, Reason, Result, SatfolioError, Status

ANSWERS = ("SAT", "UNSAT", "cores", "proofs", "checked", "gave up", "timeout", "refused")
"""What is counted for each member. Cores, proofs and checks are among the UNSAT answers."""
_AMPLE_SECONDS = 60


def completeness_of_members() -> dict[str, bool]:
    listing = subprocess.run([*SATFOLIO, "solvers", "--json"], stdout=subprocess.PIPE, check=True).stdout
    return {PORTFOLIO: True, SESSION: True} | {member["name"]: member["complete"] for member in json.loads(listing)}


class RandomTester:
    def __init__(self, client: Client, is_complete: dict[str, bool]) -> None:
        self.counts: collections.Counter[tuple[str, str]] = collections.Counter()
        """By member and answer."""
        self.transforms: collections.Counter[str] = collections.Counter()
        """By form: the cases in which its transform applied."""
        self._client = client
        self._is_complete = is_complete
        self._excess_timeouts: collections.Counter[tuple[str, bool]] = collections.Counter()
        """By member and satisfiability: its timeouts, less its other outcomes."""

    def faults_in(self, case: Case) -> list[str]:
        try:
            return list(self._run_session(case) if case.member == SESSION else self._run_solve(case))
        except SatfolioError as error:
            if not _is_refusal(case, error):
                return [f"error: {type(error).__name__}: {error}"]
            self.counts[case.member, "refused"] += 1
            return []

    def _run_solve(self, case: Case) -> Iterator[str]:
        (query,), client, proof = case.queries, self._client, io.BytesIO()
        satisfiable = is_satisfiable(query.clauses, query.assumptions)
        formula, timeout = _encoded(case, query), self._timeout(case, query, satisfiable)
        options = {"assumptions": query.assumptions, "core": case.core, "cores": case.cores}
        options |= {"solver": None if case.member == PORTFOLIO else case.member, "variables": case.variables}
        options |= {"check": case.check, "proof_format": case.proof_format if case.proof else None}
        target = proof if case.proof else None
        if case.job:
            result = client.wait_job(client.submit_job(formula, timeout, proof=case.proof, **options), proof=target)
        else:
            on_progress = (lambda _: None) if case.progress else None
            result = client.solve(formula, timeout, proof=target, on_progress=on_progress, **options)
        yield from self._judge(case, query, satisfiable, result, proof.getvalue())

    def _run_session(self, case: Case) -> Iterator[str]:
        with self._client.session(timeout=_AMPLE_SECONDS) as session:
            for query in case.queries:
                session.append_formula(query.clauses[session.nof_clauses() :])
                session.solve(query.assumptions)
                yield from self._judge(case, query, is_satisfiable(query.clauses, query.assumptions), session.result)

    def _judge(self, case: Case, query: Query, satisfiable: bool, result: Result, proof: bytes = b"") -> Iterator[str]:
        member, timed_out = case.member, result.reason is Reason.TIMEOUT
        self._excess_timeouts[member, satisfiable] += 1 if timed_out else -1
        if result.status is Status.UNKNOWN:
            self.counts[member, "timeout" if timed_out else "gave up"] += 1
            if self._must_answer(case) if timed_out else self._is_complete[member]:
                yield f"no answer: {result.reason.name}"
        else:
            self.counts[member, result.status.name] += 1
        applied = (step for step in result.trace if step.end in (End.FINISHED, End.SAT, End.UNSAT))
        self.transforms.update({step.name for step in applied if step.name.endswith(">")})
        self.counts[member, "cores"] += bool(result.core)
        self.counts[member, "proofs"] += bool(proof)
        self.counts[member, "checked"] += result.checked and result.status is Status.UNSAT
        yield from faults_of(case, query, satisfiable, result, proof)

    def _must_answer(self, case: Case) -> bool:
        return case.member in (PORTFOLIO, SESSION) or (self._is_complete[case.member] and KINDS[case.kind].is_trivial)

    def _timeout(self, case: Case, query: Query, satisfiable: bool) -> float:
        """A local search spends all its time on an UNSAT formula, so a member that mostly times out gets little."""
        if self._must_answer(case):
            return _AMPLE_SECONDS
        size = len(query.clauses) * KINDS[case.kind].copies + len(query.assumptions)
        return (0.01 if self._excess_timeouts[case.member, satisfiable] > 1 else 0.5) + min(10, size * 1e-5)


def _is_refusal(case: Case, error: SatfolioError) -> bool:
    """A member that was asked for by name may be unable to give a core or a proof."""
    was_named = case.member not in (PORTFOLIO, SESSION) and case.member in str(error)
    lacks = (case.core and "core" in str(error)) or ((case.proof or case.check) and "proof" in str(error))
    return isinstance(error, InvalidInput) and was_named and lacks


def _encoded(case: Case, query: Query) -> object:
    clauses, copies = query.clauses, KINDS[case.kind].copies
    if case.encoding == "clauses":
        return clauses * copies
    if case.encoding == "array":
        return np.tile(np.array([literal for clause in clauses for literal in (*clause, 0)], np.int32), copies)
    variables = max((abs(literal) for clause in clauses for literal in clause), default=0)
    body = "".join(" ".join(map(str, (*clause, "0\n"))) for clause in clauses)
    text = f"p cnf {variables} {len(clauses) * copies}\n{body * copies}".encode()
    return gzip.compress(text, 1) if case.encoding == "gzip" else text
