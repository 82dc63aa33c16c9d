import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from satfolio_server.configuration.settings import DECLARATIONS
from satfolio_server.features.catalog import GROUPS
from satfolio_server.solvers.catalog import EMBEDDED

ROOT = Path(__file__).parents[1]
TABLES = {
    "settings": ("operating", [(n.replace("_", "-"), d.default.strip("()"), d.help) for n, d in DECLARATIONS.items()]),
    "solvers": ("method", [(solver.name, solver.summary) for solver in EMBEDDED]),
    "groups": ("method", [(group.name, str(len(group.features)), group.summary) for group in GROUPS.values()]),
}


@pytest.mark.parametrize("name", TABLES)
def test_reference_tables_match_the_declarations(name):
    page, rows = TABLES[name]
    table = "".join(f"| `{first}` | {' | '.join(rest)} |\n" for first, *rest in rows)
    assert f"---|\n{table}\n" in (ROOT / f"docs/{page}.md").read_text() + "\n", f"The rows should be:\n{table}"


def examples(page, language, daemon):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    return [block.replace("127.0.0.1:50051", daemon.address) for block in blocks]


@pytest.fixture
def in_a_checkout(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_python_examples_run(page, daemon, in_a_checkout):
    for code in examples(page, "python", daemon):
        exec(code, {})


def test_the_shell_examples_run(daemon, in_a_checkout):
    (block,) = examples("docs/api.md", "sh", daemon)
    assert [subprocess.run(line, shell=True).returncode for line in block.splitlines()] == [10, 20, 10]
    assert Path("refutation.drat").read_text().splitlines()[-1] == "0"
