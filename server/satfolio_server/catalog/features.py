"""Every feature group's one declaration.

Bundles and recorded runs refer to groups by name, so a changed definition gets a new name.
"""

from dataclasses import dataclass

from satfolio_server.errors import InputError


@dataclass(frozen=True)
class Group:
    name: str
    function: str
    """`module:function` in this package. It takes a formula and returns the values in order, or a `Probe`."""
    summary: str
    features: tuple[str, ...]
    form: str = ""
    """The form that it is computed on, if not the formula as it was sent."""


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
            "circuit",
            "circuit:circuit",
            "The recovered circuit's gates, inputs and depth, candidate equivalences, and the work of simulating it",
            (
                *("gates_per_clause", "one_sided_gates", "constraints_per_clause", "clauses_kept"),
                *("inputs", "ands", "ands_per_gate", "inputs_per_and", "circuit_depth", "circuit_width"),
                *("xors_per_and", "muxes_per_and", "constant_candidates", "equivalence_candidates", "simulation_work"),
            ),
            form="circuit >",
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
        Group(
            "structure",
            "structure:structure",
            "Shares of clauses in XORs, gates and exactly-one constraints; sizes of at-most-one constraints (sampled)",
            ("equivalence", "xor", "gate", "exactly_one", "exclusive_pairs", *_spread("at_most_one")),
        ),
        Group(
            "lp",
            "relaxation:relaxation",
            "The linear relaxation's objective, and how far its solution is from integers",
            ("lp_objective", "lp_violation", "lp_integral", *_spread("lp_slack")),
        ),
        Group(
            "dpll",
            "dives:dives",
            "Unit propagation along random branches, and an estimate of the search tree's size",
            (
                "fixed_by_units",
                *(f"assigned_at_depth_{depth}" for depth in (1, 4, 16, 64, 256)),
                *("depth_mean", "depth_variation", "depth_per_variable", "log_nodes_per_variable"),
            ),
        ),
        Group(
            "local_search",
            "walks:walks",
            "How far and how fast short greedy and noisy local searches get",
            tuple(
                f"{search}_{quantity}"
                for search in ("greedy", "noisy")
                for quantity in (
                    *("best", "best_variation", "best_per_clause", "step_of_best", "gain_per_step"),
                    *("first_minimum_step", "first_minimum_gain", "late_false_per_clause"),
                )
            ),
        ),
        Group(
            "cdcl",
            "conflicts:conflicts",
            "What CaDiCaL does in its first conflicts",
            (
                *("cdcl_conflicts", "decisions_per_conflict", "propagations_per_conflict"),
                *("propagations_per_decision", "ticks_per_propagation", "cdcl_fixed", "learned_kept"),
            ),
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
