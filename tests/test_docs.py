"""The manual's reference tables. Its code blocks are run by end_to_end/test_manual.py."""

from pathlib import Path

import pytest

from satfolio_server.catalog.features import GROUPS
from satfolio_server.catalog.members import built_in_members
from satfolio_server.catalog.solvers import SOLVERS
from satfolio_server.catalog.transforms import TRANSFORMS
from satfolio_server.configuration.settings import DECLARATIONS

ROOT = Path(__file__).parents[1]


def parameter_rows(declarations):
    """A parameter's owner, name, default and range."""
    return [
        (declared.name, f"`{name}`", str(parameter.default), f"{parameter.lowest} to {parameter.highest}")
        for declared in declarations.values()
        for name, parameter in declared.parameters.items()
    ]


TABLES = {
    "settings": ("operating", [(n.replace("_", "-"), d.default.strip("()"), d.help) for n, d in DECLARATIONS.items()]),
    "members": ("members", [(name, f"`{m.definition}`", m.summary) for name, m in built_in_members().items()]),
    "transforms": ("members", [(transform.name, transform.summary) for transform in TRANSFORMS.values()]),
    "solvers' parameters": ("members", parameter_rows(SOLVERS)),
    "transforms' parameters": ("members", parameter_rows(TRANSFORMS)),
    "groups": ("method", [(group.name, str(len(group.features)), group.summary) for group in GROUPS.values()]),
}


@pytest.mark.parametrize("name", TABLES)
def test_reference_tables_match_the_declarations(name):
    page, rows = TABLES[name]
    table = "".join(f"| `{first}` | {' | '.join(rest)} |\n" for first, *rest in rows)
    assert f"---|\n{table}\n" in (ROOT / f"docs/{page}.md").read_text() + "\n", f"The rows should be:\n{table}"
