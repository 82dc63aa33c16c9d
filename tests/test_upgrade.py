"""What users stored with an earlier release opens whole and serves. Only public interfaces are used here."""

import io
import json
import shutil
from pathlib import Path

import pytest
from dratify import check_proof, parse_dimacs

from benchmarks.daemon import running_daemon
from satfolio_client import Client, InvalidInput, JobState, NotPossible, Reason, Status
from satfolio_server.catalog.solvers import SOLVERS
from tests.support.formulas import dimacs
from tests.support.journals import records
from tests.support.processes import satfolio

RELEASE = Path(__file__).parent / "fixtures/1290dcd"
DIGESTS = {
    "neighbours": "0ca500e685f132f14dd81d10c8af1db92ef82acf480ce27f904117dd6e5502cd",
    "satzilla": "27d7b851af8de099b5b198239500f9c5f97d6a23c3ddecc841faa423bd0c2526",
}
MEMBERS = (
    "kissat,kissat-sat,kissat-unsat,kissat-light,cadical,cadical-factor,glucose,cryptominisat,lookahead,counting,"
    "symmetry,probsat,descent,ddfw,paws,planted"
)
SATISFIABLE, UNSATISFIABLE = (
    RELEASE / "formulas/rand3sat-var-110-0-0000.cnf",
    RELEASE / "formulas/rand3sat-var-110-0-0002.cnf",
)
FORMULAS_IN_JOURNAL = 36
PIGEONHOLES = [[3 * pigeon + hole for hole in (1, 2, 3)] for pigeon in range(4)] + [
    [-(3 * pigeon + hole), -(3 * other + hole)] for hole in (1, 2, 3) for pigeon in range(4) for other in range(pigeon)
]


def output_of(*arguments):
    done = satfolio(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shown(bundle):
    return json.loads(output_of("bundle", "show", bundle, "--json"))


def solver_names(facts):
    return {solver["name"] for solver in facts["solvers"]}


def serving_the_state(tmp_path):
    """The jobs would have expired by now."""
    return running_daemon("--state-dir", tmp_path / "state", "--workers", 1, "--job-retention", 10**10)


@pytest.mark.parametrize("method", DIGESTS)
def test_a_bundle_opens_whole_and_solves(method):
    bundle = RELEASE / f"{method}.bundle"
    facts = shown(bundle)
    assert (facts["digest"], facts["method"], facts["cutoff"]) == (DIGESTS[method], method, 0.25)
    assert solver_names(facts) == set(MEMBERS.split(","))
    assert len(facts["trained_on"]["formulas"]) == FORMULAS_IN_JOURNAL
    with running_daemon("--bundle", bundle, "--workers", 1) as daemon, Client(daemon.address) as client:
        assert all("is not installed" in warning for warning in client.list_bundles().warnings)
        for formula, status in ((SATISFIABLE, Status.SAT), (UNSATISFIABLE, Status.UNSAT)):
            result = client.solve(formula, timeout=60)
            assert (result.status, result.bundle) == (status, DIGESTS[method])
    assert "kissat" in output_of("explain", SATISFIABLE, "--bundle", bundle)


@pytest.mark.skipif(not SOLVERS["cryptominisat"].is_installed, reason="the journal has its runs")
def test_a_journal_keeps_its_runs_takes_more_and_trains(tmp_path):
    runs = shutil.copytree(RELEASE / "runs", tmp_path / "runs")
    options = "--out", runs, "--solvers", MEMBERS, "--adaptive", "--workers", 1
    before = len(records(runs)), len(records(runs, "features"))
    output_of("collect", RELEASE / "formulas", *options)
    assert len(records(runs)) == before[0]
    assert [record["group"] for record in records(runs, "features")[before[1] :]] == ["circuit"] * 2  # It is new.

    output_of("generate", "rand3sat-fix", "--size", 50, "--count", 1, "--out", tmp_path / "more")
    assert " 0 new runs" not in output_of("collect", tmp_path / "more", *options)
    output_of("train", runs, "--out", tmp_path / "new.bundle")
    facts = shown(tmp_path / "new.bundle")
    assert (len(facts["trained_on"]["formulas"]), facts["cutoff"]) == (FORMULAS_IN_JOURNAL + 1, 0.25)
    assert solver_names(facts) == set(MEMBERS.split(","))


def test_jobs_are_fetched_and_finished(tmp_path):
    shutil.copytree(RELEASE / "state", tmp_path / "state")
    for _ in range(2):  # The second start reads what the first has migrated.
        with serving_the_state(tmp_path) as daemon, Client(daemon.address) as client:
            jobs = {job.key: job for job in client.list_jobs()}
            assert list(jobs) == ["queued", "cancelled", "running", "failed", "core", "proof", "sat"]
            assert client.wait_job(jobs["sat"]).assignment == [1, 2, -3]
            assert client.submit_job([[1, -2], [2], [-3]], key="sat").id == jobs["sat"].id
            assert client.wait_job(jobs["core"]).core == [-2]
            for key in ("proof", "queued"):
                assert client.wait_job(jobs[key], proof=(proof := io.BytesIO())).status is Status.UNSAT
                assert check_proof(parse_dimacs(dimacs(PIGEONHOLES).decode()), proof.getvalue().decode()).ok
            assert client.wait_job(jobs["queued"]).solver == "kissat-unsat"
            assert client.wait_job(jobs["running"]).reason is Reason.TIMEOUT
            assert client.job_status(jobs["running"]).attempts == 2
            with pytest.raises(InvalidInput, match="WCNF"):
                client.wait_job(jobs["failed"])
            assert jobs["cancelled"].state is JobState.CANCELLED


def test_the_bundle_history_serves_and_rolls_back(tmp_path):
    shutil.copytree(RELEASE / "state", tmp_path / "state")
    with serving_the_state(tmp_path) as daemon, Client(daemon.address) as client:
        *pushed, shipped = client.list_bundles().bundles
        assert [(bundle.digest, bundle.origin) for bundle in pushed] == [(d, "pushed") for d in DIGESTS.values()]
        assert client.solve(SATISFIABLE).bundle == DIGESTS["neighbours"]
        assert client.rollback_bundle().active.digest == DIGESTS["satzilla"]
    with serving_the_state(tmp_path) as daemon, Client(daemon.address) as client:
        assert client.solve(SATISFIABLE).bundle == DIGESTS["satzilla"]
        assert client.rollback_bundle().active.digest == client.solve(SATISFIABLE).bundle == shipped.digest
        with pytest.raises(NotPossible, match="none served before"):
            client.rollback_bundle()
