"""Assumptions, cores and proofs, from the client and the command line."""

import io
import json
from random import Random

import grpc
import pytest
from dratify import check_proof, parse_dimacs

from benchmarks.daemon import running_daemon
from benchmarks.random_tester.lrat import faults_of_lrat, parse_lrat
from satfolio_client import Client, InvalidInput, Stage, Status
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub
from tests.support.formulas import brute_force, dimacs, messy_formula, satisfies, uniform_formula
from tests.support.processes import satfolio
from tests.support.solving import MEMBERS

REFUTABLE = [[7 * literal for literal in clause] for clause in uniform_formula(Random(1), 60, 330)]


def proves(clauses, proof):
    """A checker needs no steps where propagation refutes the formula, so the last step is demanded here."""
    ends_in_the_empty_clause = proof.splitlines()[-1:] == [b"0"]
    return ends_in_the_empty_clause and check_proof(parse_dimacs(dimacs(clauses).decode()), proof.decode()).ok


def test_assumptions_cores_and_proofs_on_random_formulas(client):
    random, answers = Random(0), set()
    for _ in range(150):
        clauses, proof = messy_formula(random, 6), io.BytesIO()
        assumed = [
            random.choice((-1, 1)) * random.choice([50, *(abs(clause[0]) for clause in clauses)]) for _ in range(3)
        ]
        whole = clauses + [[literal] for literal in assumed]
        wants_proof = random.random() < 0.5
        result = client.solve(clauses, assumptions=assumed, core=True, proof=proof if wants_proof else None)
        answers.add((result.status, wants_proof))
        assert (result.status is Status.SAT) == brute_force(whole)
        if result.status is Status.SAT:
            assert satisfies(whole, result.assignment) and result.core is None and not proof.getvalue()
        else:
            assert set(result.core) <= set(assumed) and not brute_force(clauses + [[c] for c in result.core])
            assert proves(whole, proof.getvalue()) == wants_proof
    assert answers == {(status, wanted) for status in (Status.SAT, Status.UNSAT) for wanted in (False, True)}


@pytest.mark.parametrize(
    "solver", [name for name, member in MEMBERS.items() if member.always_answers] + ["honest", "probsat"]
)
def test_every_member_honours_assumptions(client, solver):
    assert client.solve([[1, 2, 3]], 20, assumptions=[-1, -3], solver=solver).assignment == [-1, 2, -3]


def test_only_members_that_can_prove_run_for_a_proof(client):
    result = client.solve(REFUTABLE, proof=(proof := io.BytesIO()))
    ran = {step.name for step in result.trace if step.name and step.stage is not Stage.FEATURES}
    provers = {name for name, member in MEMBERS.items() if member.declared.proves and not member.transforms}
    assert ran <= provers and proves(REFUTABLE, proof.getvalue())
    lines = proof.getvalue().splitlines(keepends=True)
    assert not proves(REFUTABLE, b"".join(lines[len(lines) // 2 :]))
    with pytest.raises(InvalidInput, match=r"minisat cannot give a proof; these can: .*cadical"):
        client.solve(REFUTABLE, proof=io.BytesIO(), solver="minisat")


def test_a_proof_does_not_fit_a_unary_call(daemon):
    with grpc.insecure_channel(daemon.address) as channel, pytest.raises(grpc.RpcError, match="SolveChunked"):
        SolverStub(channel).Solve(pb.SolveRequest(options=pb.Options(proof=True), formula=b"0"))


@pytest.mark.parametrize("remote", [False, True])
def test_the_command_line(daemon, tmp_path, remote):
    where, formula, proof = ["--server", daemon.address] * remote, tmp_path / "a.cnf", tmp_path / "a.drat"
    formula.write_bytes(dimacs([[1, 2], [-2, 30]]))
    process = satfolio("solve", formula, "--assume", "-1 5 -30", "--core", "--proof", proof, *where)
    assert process.returncode == 20 and "c core -1 -30 0" in process.stdout
    assert proves([[1, 2], [-2, 30], [-1], [5], [-30]], proof.read_bytes())
    assert "would overwrite the formula" in satfolio("solve", formula, "--proof", formula, *where).stderr


def test_a_proof_past_its_bound_is_an_outcome(tmp_path):
    process = satfolio("solve", "-", "--proof", tmp_path / "p", "--max-proof", "100", text=dimacs(REFUTABLE).decode())
    assert process.returncode == 0 and "proof_too_large" in process.stdout and not (tmp_path / "p").exists()


ROUGH = [[3, -3], *uniform_formula(Random(0), 40, 240), [1, 1, 2]]


def test_a_name_chooses_lrat_and_the_checker_takes_it(daemon, tmp_path):
    (formula := tmp_path / "a.cnf").write_bytes(dimacs(ROUGH))
    process = satfolio("solve", formula, "--proof", proof := tmp_path / "a.lrat", "--check", "--json")
    assert process.returncode == 20 and json.loads(process.stdout)["checked"]
    assert faults_of_lrat(ROUGH, parse_lrat(proof.read_bytes(), is_binary=False)) is None
    process = satfolio("check", formula, proof)
    assert (process.returncode, process.stdout) == (0, "s VERIFIED\n")
    process = satfolio("check", "-", proof, text=dimacs(ROUGH[1:]).decode())
    assert process.returncode == 3 and process.stdout.endswith("s NOT VERIFIED\n")
    assert satfolio("solve", formula, "--proof-format", "lrat").returncode == 2


def test_a_daemon_can_require_checks_of_solves_jobs_and_sessions(client, tmp_path):
    assert not client.solve(ROUGH).checked and client.solve([[1]]).checked
    with (
        running_daemon("--require-check", "--workers", 1, "--state-dir", tmp_path) as daemon,
        Client(daemon.address) as strict,
        strict.session([[*clause, 50] for clause in ROUGH]) as session,
    ):
        assert strict.solve(ROUGH).checked and strict.wait_job(strict.submit_job(ROUGH)).checked
        for _ in range(2):
            assert not session.solve([60, -50]) and session.result.checked and session.get_core() == [-50]
            assert session.solve()
        with pytest.raises(InvalidInput, match="cannot give a proof to check"):
            strict.solve(ROUGH, solver="minisat")
