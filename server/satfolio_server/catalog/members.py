"""Members: a chain of transforms, a solver, and their parameters, read from a definition.

A definition is data. It can name only declared transforms, solvers and parameters, within their ranges.
"""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass

from satfolio_models.definitions import THEN, forms_in
from satfolio_server.catalog.components import Declaration, Options
from satfolio_server.catalog.solvers import SOLVERS, Embedded, External
from satfolio_server.catalog.transforms import TRANSFORMS
from satfolio_server.errors import InputError

MOST_TRANSFORMS = 4
_COMPONENT = re.compile(r"\s*(\w[\w.+-]*)\s*(?:\((.*)\)\s*)?", re.ASCII)

_BY_GOAL = "minicdcl(split=1)"
_LATE = "kissat(eliminateinit=10000, lucky=0, preprocess=0, probeinit=10000)"
BUILT_IN = {
    "kissat-sat": ("kissat(restartint=50, target=2)", "Kissat's preset for satisfiable formulas"),
    "kissat-unsat": ("kissat(stable=0)", "Kissat's preset for unsatisfiable formulas"),
    "kissat-light": ("kissat(preprocess=0, simplify=0)", "Kissat without pre- and inprocessing"),
    "kissat-late": (_LATE, "Kissat with its simplification put off until the search has gone on for a while"),
    "cadical-factor": ("cadical(factor=1)", "CaDiCaL with bounded variable addition"),
    "symmetry": ("symmetry > kissat", "Kissat after symmetry breaking"),
    "descent": ("probsat(least_progress=0.3)", "probSAT for as long as false clauses keep melting away"),
    "circuit-minicdcl": (f"circuit > {_BY_GOAL}", "minicdcl on the recovered circuit, one goal at a time"),
    "reencode-minicdcl": (f"circuit > reencode > {_BY_GOAL}", "The same on the circuit encoded by cuts"),
    "reencode-kissat": (f"circuit > reencode > {_LATE}", "kissat-late on the circuit encoded by cuts"),
    "sweep-minicdcl": (f"circuit > sweep > reencode > {_BY_GOAL}", "minicdcl after SAT sweeping; for miters"),
    "simulation": ("circuit > simulation", SOLVERS["simulation"].summary),
}
"""The members that are more than a solver with its defaults."""


@dataclass(frozen=True)
class Component:
    """A transform or an embedded solver, with the parameters that differ from their defaults."""

    name: str
    values: tuple[tuple[str, float], ...] = ()

    def options(self, declarations: Mapping[str, Declaration]) -> Options:
        return Options(declarations[self.name], dict(self.values))

    def __str__(self) -> str:
        return self.name + (f"({', '.join(f'{name}={value}' for name, value in self.values)})" if self.values else "")


@dataclass(frozen=True)
class Member:
    name: str
    solver: Component | External
    transforms: tuple[Component, ...] = ()

    @property
    def definition(self) -> str:
        """Members that do the same have the same text here."""
        solver = self.solver.name if isinstance(self.solver, External) else self.solver
        return f" {THEN} ".join(map(str, (*self.transforms, solver)))

    @property
    def forms(self) -> tuple[str, ...]:
        return forms_in(self.definition)

    @property
    def declared(self) -> Embedded | External:
        return self.solver if isinstance(self.solver, External) else SOLVERS[self.solver.name]

    @property
    def always_answers(self) -> bool:
        return self.declared.complete and not self.transforms

    @property
    def summary(self) -> str:
        definition, summary = BUILT_IN.get(self.name, (self.declared.name, self.declared.summary))
        return summary if definition == self.definition else "From the configuration"

    @property
    def missing_package(self) -> str:
        parts = [*(TRANSFORMS[transform.name] for transform in self.transforms), self.declared]
        return next((part.package for part in parts if isinstance(part, Declaration) and not part.is_installed), "")

    def version(self) -> str:
        return ", ".join([*map(form_version, self.forms[-1:]), self.declared.version()])


def parse_member(name: str, definition: str, programs: Mapping[str, External] | None = None) -> Member:
    """Raises ValueError, with the cause. `programs` are the external solvers that it may name."""
    form, then, last = definition.rpartition(THEN)
    transforms = parse_form(form + then)
    solver = (programs or {}).get(last.strip()) or _parse_component(last, SOLVERS, "solver")
    member = Member(name, solver, transforms)
    if member.declared.needs_circuit and not _gives_circuit(transforms):
        raise ValueError(f"{solver.name} must follow a transform that gives a circuit")
    return member


@functools.lru_cache(maxsize=1024)
def parse_form(form: str) -> tuple[Component, ...]:
    transforms: tuple[Component, ...] = ()
    for text in form.split(THEN)[:-1]:
        transform = _parse_component(text, TRANSFORMS, "transform")
        if TRANSFORMS[transform.name].needs_circuit and not _gives_circuit(transforms):
            raise ValueError(f"{transform.name} must follow a transform that gives a circuit")
        if len(transforms := (*transforms, transform)) > MOST_TRANSFORMS:
            raise ValueError(f"a member has at most {MOST_TRANSFORMS} transforms")
    return transforms


def form_version(form: str) -> str:
    return ", ".join(TRANSFORMS[transform.name].version() for transform in parse_form(form))


def _gives_circuit(transforms: tuple[Component, ...]) -> bool:
    return bool(transforms) and TRANSFORMS[transforms[-1].name].gives_circuit


def _parse_component(text: str, declarations: Mapping[str, Declaration], kind: str) -> Component:
    if not (match := _COMPONENT.fullmatch(text)) or match[1] not in declarations:
        raise ValueError(f"there is no {kind} {text.strip()[:80]!r}; there are {', '.join(declarations)}")
    parameters, values = declarations[match[1]].parameters, {}
    for setting in filter(str.strip, (match[2] or "").split(",")):
        name, _, value = map(str.strip, setting.partition("="))
        if name not in parameters:
            raise ValueError(f"{match[1]} has no parameter {name[:80]!r}; it has {', '.join(parameters) or 'none'}")
        if name in values:
            raise ValueError(f"{match[1]}'s {name} is given twice")
        try:
            values[name] = parameters[name].parse(value)
        except ValueError as error:
            raise ValueError(f"{match[1]}'s {name} is {value[:80]!r}: {error}") from None
    return Component(match[1], tuple(sorted(item for item in values.items() if item[1] != parameters[item[0]].default)))


@functools.cache
def built_in_members() -> Mapping[str, Member]:
    """Whether or not their packages are installed."""
    definitions = {name: name for name in SOLVERS} | {name: definition for name, (definition, _) in BUILT_IN.items()}
    return {name: parse_member(name, definition) for name, definition in definitions.items()}


def installed(members: Mapping[str, Member]) -> dict[str, Member]:
    return {name: member for name, member in members.items() if not member.missing_package}


def member_named(name: str, members: Mapping[str, Member]) -> Member:
    if name not in members:
        raise InputError(f"there is no solver {name[:80]!r}; there are {', '.join(installed(members))}")
    if package := members[name].missing_package:
        raise InputError(f"the solver {name} needs the package {package}, which is not installed")
    return members[name]
