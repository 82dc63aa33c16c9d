import re
import shlex
from pathlib import Path

from benchmarks.daemon import running_daemon
from satfolio_models.bundle import read_bundle
from tests.support.processes import satfolio

SMALL = {"--size 40": "--size 12", "qcp-40": "qcp-12", "--count 100": "--count 20", "--count 30": "--count 10"}


def test_the_walk_through_runs(tmp_path):
    (script,) = re.findall(r"```sh\n(.*?)```", (Path(__file__).parents[2] / "docs/training.md").read_text(), re.DOTALL)
    outputs = {}
    with running_daemon("--workers", 1) as daemon:
        for large, small in (SMALL | {"127.0.0.1:50051": daemon.address}).items():
            assert large in script
            script = script.replace(large, small)
        for _, *arguments in map(shlex.split, re.split(r"\n| && ", script.strip())):
            process = satfolio(*arguments, cwd=tmp_path)
            name = arguments[arguments[0] == "bundle"]
            # On formulas this small either bundle may win, but no run may be missing.
            assert process.returncode in {"solve": (10, 20), "compare": (0, 3, 4)}.get(name, (0,)), process.stderr
            outputs[name] = process.stdout
    assert "this bundle" in outputs["train"].splitlines()[-1]
    assert re.search(r"trained on \d+ formulas and \d+ of the shipped ones", outputs["train"])
    assert re.search(r"Cross-validated on \d+ formulas", outputs["train"])
    assert "confidence interval" in outputs["compare"]
    assert re.findall(r"^[AB]: .* (\d+)$", outputs["compare"], re.MULTILINE) == ["0", "0"]
    assert read_bundle(tmp_path / "my.bundle").digest[:12] in outputs["push"]
    assert "<svg" in (tmp_path / "report.html").read_text()
