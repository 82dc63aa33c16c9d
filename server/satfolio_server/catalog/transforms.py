"""Every transform's one declaration."""

from dataclasses import dataclass

from satfolio_server.catalog.components import Declaration, Parameter


@dataclass(frozen=True)
class Transform(Declaration):
    """`apply` and `restore` in `satfolio_server.transforms.<name>`. None keeps a proof or a core."""

    needs_circuit: bool = False
    """Whether it must follow a transform that gives one."""
    gives_circuit: bool = False
    spawns: bool = False
    """Whether it starts a program."""


TRANSFORMS = {
    transform.name: transform
    for transform in (
        Transform("symmetry", "1", "Adds clauses that break symmetries; does not apply without any"),
        Transform(
            "circuit",
            "2",
            "Recovers the gates, merges equal ones, drops unused ones and encodes the rest compactly",
            gives_circuit=True,
        ),
        Transform(
            "sweep",
            "1",
            "SAT sweeping by ABC: merges the gates that it proves equivalent",
            {"conflicts": Parameter(100, 1, 1_000_000)},
            package="pyosys",
            needs_circuit=True,
            gives_circuit=True,
            spawns=True,
        ),
        Transform(
            "reencode",
            "1",
            "Covers the circuit with the small functions that need the fewest clauses",
            {"leaves": Parameter(5, 2, 5), "cuts": Parameter(3, 1, 16)},
            needs_circuit=True,
        ),
    )
}
