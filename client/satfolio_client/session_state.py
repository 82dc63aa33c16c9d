"""The methods of `pysat.solvers.Solver` that need no answer from the daemon. They take effect with the next query."""

import copy
import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from satfolio_client.errors import InvalidInput, NotPossible
from satfolio_client.literals import Clauses, checked_literals
from satfolio_client.propagator import LazyPropagator
from satfolio_client.results import Result, Status
from satfolio_client.session_formula import SessionFormula

_LARGEST = 2**31 - 1


class SessionState:
    def __init__(self) -> None:
        self.result: Result | None = None
        """Of the last solve."""
        self._formula = SessionFormula()
        self._unsent_phases: dict[int, int] = {}
        self._parameters: dict[str, int] = {}
        self._budget: dict[str, int] = {}
        self._work = Counter(restarts=0, conflicts=0, decisions=0, propagations=0)
        self._uses_timer = True
        self._seconds = self._all_seconds = 0.0
        self._supports_atmost = False
        self._propagator: LazyPropagator | None = None
        self._pool: Any = None

    # Clauses and cardinality constraints.

    def add_clause(self, clause: Iterable[int], no_return: bool = True) -> bool | None:
        """With `no_return` off, True as in CaDiCaL: no contradiction shows before the next solve."""
        self._formula.add([clause])
        return None if no_return else True

    def append_formula(self, formula: Clauses, no_return: bool = True) -> bool | None:
        """As in pysat's CNFPlus, an item that begins with a list is the arguments of `add_atmost`."""
        if self._supports_atmost or getattr(formula, "atmosts", None):
            items: list[Any] = [list(item) for item in formula]
            for item in filter(_is_atmost, items):
                self.add_atmost(*item)
            formula = (item for item in items if not _is_atmost(item))
        self._formula.add(formula)
        return None if no_return else True

    def activate_atmost(self) -> None:
        self._supports_atmost = True

    def supports_atmost(self) -> bool:
        return self._supports_atmost

    def add_atmost(
        self, lits: Iterable[int], k: int, weights: Iterable[int] | Mapping[int, int] = (), no_return: bool = True
    ) -> bool | None:
        if not self._supports_atmost:
            raise NotImplementedError("Native atmost constraints are currently disabled")
        literals = checked_literals(lits)
        given = (
            [weights[literal] for literal in literals] if isinstance(weights, Mapping) and weights else list(weights)
        )
        if given and len(given) != len(literals):
            raise InvalidInput(f"there are {len(given)} weights for {len(literals)} literals")
        self._formula.add_at_most(literals, list(map(operator.index, given)) or [1] * len(literals), operator.index(k))
        return None if no_return else True

    def nof_vars(self) -> int:
        return self._formula.variables

    def nof_clauses(self) -> int:
        """Those that were added, whatever the solver has made of them."""
        return self._formula.clauses

    # A pool of variables. The solver takes none for itself, so the pool has nothing to learn from it.

    def attach_vpool(self, vpool: Any = None) -> None:
        if vpool is not None and not hasattr(vpool, "top"):
            raise TypeError("'sync_with' must be an IDPool object or None")
        self._pool = vpool
        self.sync_vars()
        self.sync_vpool()

    def sync_vars(self) -> None:
        if self._pool is not None:
            self._formula.declare(self._pool.top)

    def sync_vpool(self) -> None:
        if self._pool is not None and (highest := self.nof_vars()) > self._pool.top:
            self._pool.occupy(self._pool.top + 1, highest)
            self._pool.top = highest

    # Steering the search.

    def set_phases(self, literals: Iterable[int] = (), hard: bool = False) -> None:
        """CaDiCaL always keeps to them, so `hard` makes no difference, as in pysat."""
        phases = self._formula.phases
        self._formula.declare(max(map(abs, checked := checked_literals(literals)), default=0))
        for literal in self._formula.sent(checked):
            if phases.get(abs(literal)) != literal:
                phases[abs(literal)] = self._unsent_phases[abs(literal)] = literal

    def configure(self, parameters: Mapping[str, int]) -> None:
        """Sets CaDiCaL's options. The next query warns of any that it does not take."""
        self._parameters |= {name: _clipped(int(value)) for name, value in parameters.items()}

    def conf_budget(self, budget: int = -1) -> None:
        """For the next `solve_limited`. 0 or -1 is no limit."""
        self._budget["conflicts"] = _clipped(budget)

    def dec_budget(self, budget: int) -> None:
        self._budget["decisions"] = _clipped(budget)

    # The last answer.

    def get_status(self) -> bool | None:
        return {Status.SAT: True, Status.UNSAT: False}.get(self.result.status) if self.result else None

    def get_model(self) -> list[int] | None:
        return self.result.literals(1, self.result.variables) if self.result and self.get_status() else None

    def get_core(self) -> list[int] | None:
        """After UNSAT: assumptions that cannot all hold. Empty if the clauses alone are UNSAT."""
        return copy.copy(self.result.core) if self.result else None

    def time(self) -> float:
        """The daemon's seconds for the last call."""
        return self._seconds * self._uses_timer

    def time_accum(self) -> float:
        return self._all_seconds * self._uses_timer

    def accum_stats(self) -> dict[str, int]:
        return dict(self._work)

    # External propagators.

    def connect_propagator(self, propagator: Any) -> None:
        self._propagator = LazyPropagator(propagator)

    def disconnect_propagator(self) -> None:
        self._propagator = None

    def enable_propagator(self) -> None:
        self._connected().is_active = True

    def disable_propagator(self) -> None:
        self._connected().is_active = False

    def propagator_active(self) -> bool:
        return bool(self._propagator and self._propagator.is_active)

    def observe(self, var: int) -> None:
        (variable,) = map(abs, checked_literals([var]))
        self._connected().observed.add(variable)
        self._formula.declare(variable)

    def ignore(self, var: int) -> None:
        self._connected().observed.discard(abs(var))

    def reset_observed(self) -> None:
        self._connected().observed.clear()

    def is_decision(self, lit: int) -> bool:
        return abs(lit) in self._connected().decisions

    def _connected(self) -> LazyPropagator:
        if not self._propagator:
            raise NotPossible("no propagator is connected")
        return self._propagator

    # What CaDiCaL lacks.

    def prop_budget(self, budget: int = -1) -> NoReturn:
        raise NotImplementedError("CaDiCaL has no limit on propagations")

    def start_mode(self, warm: bool = False) -> NoReturn:
        raise NotImplementedError("CaDiCaL has no warm-start mode")

    def set_activities(self, activities: Mapping[int, float] = {}) -> NoReturn:
        raise NotImplementedError("CaDiCaL does not take activities of variables")

    def get_activities(self, variables: Iterable[int] = ()) -> NoReturn:
        raise NotImplementedError("CaDiCaL does not give activities of variables")

    def apply_jw(self) -> NoReturn:
        raise NotImplementedError("CaDiCaL has no Jeroslow-Wang scores")

    def add_xor_clause(self, lits: Iterable[int], value: bool = True) -> NoReturn:
        raise NotImplementedError("CaDiCaL has no XOR clauses")


def _is_atmost(item: list[Any]) -> bool:
    return bool(item) and isinstance(item[0], Iterable)


def _clipped(number: int) -> int:
    return max(-_LARGEST, min(operator.index(number), _LARGEST))
