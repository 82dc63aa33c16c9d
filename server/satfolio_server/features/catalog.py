"""Every feature group's one declaration. Imports nothing heavy.

Bundles and recorded runs refer to groups by name, so a changed definition gets a new name.
"""

from dataclasses import dataclass

from satfolio_server.errors import InputError


@dataclass(frozen=True)
class Group:
    name: str
    function: str
    """`module:function` in this package. It takes a formula and returns the values in order."""
    summary: str
    features: tuple[str, ...]


def _spread(quantity: str) -> tuple[str, ...]:
    return tuple(f"{quantity}_{statistic}" for statistic in ("mean", "variation", "min", "max", "entropy"))


GROUPS = {
    group.name: group
    for group in (
        Group(
            "size",
            "counts:size",
            "Numbers of variables, clauses and literals, and their ratios",
            ("variables", "clauses", "literals", "clauses_per_variable", "variables_per_clause"),
        ),
        Group(
            "variable_clause_graph",
            "counts:variable_clause_graph",
            "Occurrences of each variable, and the length of each clause",
            (*_spread("occurrences"), *_spread("clause_length")),
        ),
        Group(
            "balance",
            "counts:balance",
            "How one-sided the signs of each clause and variable are; shares of short clauses",
            (*_spread("clause_bias"), *_spread("variable_bias"), "positive", "unary", "binary", "ternary"),
        ),
        Group(
            "horn",
            "counts:horn",
            "Shares of Horn and dual Horn clauses, and each variable's occurrences in Horn clauses",
            ("horn", "dual_horn", *_spread("horn_occurrences")),
        ),
        Group(
            "variable_graph",
            "graphs:variable_graph",
            "Degrees where variables that share a clause are neighbours (sampled)",
            _spread("variable_degree"),
        ),
        Group(
            "clause_graph",
            "graphs:clause_graph",
            "Degrees and clustering where clauses with opposite literals are neighbours (sampled)",
            (*_spread("clause_degree"), *_spread("clustering")),
        ),
    )
}


def groups_named(names: str) -> list[Group]:
    """From a comma-separated list, or `all`."""
    wanted = list(GROUPS) if names == "all" else list(dict.fromkeys(name.strip() for name in names.split(",")))
    for name in wanted:
        if name not in GROUPS:
            raise InputError(f"there is no feature group {name!r}; there are {', '.join(GROUPS)}")
    return [GROUPS[name] for name in wanted]
