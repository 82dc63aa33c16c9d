"""The manual's reference tables. Its code blocks are run by end_to_end/test_manual.py."""

from pathlib import Path

import pytest
from satfolio_server.solvers.catalog import EMBEDDED

from satfolio_server.catalog.features import GROUPS
from satfolio_server.configuration.settings import DECLARATIONS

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
