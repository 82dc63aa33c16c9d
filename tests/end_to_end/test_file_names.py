import gzip
import json

import pytest

from satfolio_client import InvalidInput
from tests.support.processes import satfolio

SOFT_CLAUSES = b"3 1 0\n2 -1 0\n"


def test_wcnf_with_only_soft_clauses_is_refused_by_its_name(daemon, client, tmp_path):
    (folder := tmp_path / "formulas").mkdir()
    (plain := folder / "a.wcnf").write_bytes(SOFT_CLAUSES)
    (folder / "b.WCNF.gz").write_bytes(gzip.compress(SOFT_CLAUSES))
    (folder / "c.wcnf.cnf").write_bytes(b"p cnf 1 1\n1 0\n")
    with pytest.raises(InvalidInput, match="WCNF"):
        client.submit_job(plain)
    for where in ((), ("--server", daemon.address)):
        refused = satfolio("solve", plain, *where)
        assert refused.returncode == 1 and "this is WCNF" in refused.stderr
        lines = map(json.loads, satfolio("solve", folder, "--json", *where).stdout.splitlines())
        refusals = sorted((line["file"], "this is WCNF" in line.get("error", "")) for line in lines)
        assert [is_refused for _, is_refused in refusals] == [True, True, False]
    collected = satfolio("collect", folder, "--out", tmp_path / "runs", "--solvers", "kissat", "--workers", 1)
    assert "2 files skipped" in collected.stdout
