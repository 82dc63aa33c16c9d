"""A small CDCL solver for application formulas that take seconds rather than hours.

It has the search of a modern solver (VSIDS, restarts by glue, tiers of learned clauses, clause shrinking and
vivification) and none of the simplification, which at that scale costs more than it saves.

With `split`, the literals of the formula's last clause are its goals. It assumes each in turn, lowest variable first,
and keeps its learned clauses in between. If that clause says that a property fails in one of many steps, this is
incremental bounded model checking. For each goal it loads only the clauses over variables up to the goal's own, so it
neither propagates nor decides in later time frames. A goal that those clauses allow is tried again with all clauses,
and UNSAT always comes from a final search without a goal.

- `decay`: what a variable's score is worth one conflict later.
- `restartint`: the fewest conflicts between restarts.
- `reduceint`: the conflicts until learned clauses are first deleted. The intervals then grow with the square root.
- `vivify`: the propagations that vivification may make, as a share of the search's.
- `phase`: try true before false for a variable that has no saved phase.
"""

import math

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.catalog.solvers import SOLVERS
from satfolio_server.formula.shape import Shape
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Claim, Core, NoValues, Search
from satfolio_server.solvers.minicdcl import database
from satfolio_server.solvers.minicdcl.loading import Loader
from satfolio_server.solvers.minicdcl.search import INTERRUPTED, SATISFIED, search
from satfolio_server.solvers.minicdcl.state import new_solver
from satfolio_server.solvers.minicdcl.vivification import vivify
from satfolio_server.solvers.proof_log import ProofLog

_MOST_GOALS = 10_000


class _Run:
    def __init__(self, formula: Formula, options: Options, proof: ProofLog | None = None) -> None:
        self._formula = formula
        self._options = options
        self._goals = _goals_of(formula.literals) if options["split"] else []
        self._loader = Loader(formula, in_stages=bool(self._goals))
        self._solver = new_solver(formula.shape.variables, bool(options["phase"]))
        self._scalars = self._solver.scalars[0]
        if proof:
            self._scalars["put_byte"], self._scalars["proof_stream"] = native.address("putc"), proof.stream
        self._reductions, self._next_reduction, self._ticks_at_reduction = 1, options.whole("reduceint"), 0
        self._load(abs(self._goals[0]) if self._goals else formula.shape.variables)

    def solve(self) -> Claim:
        assumed, variables = self._formula.assumptions, self._formula.shape.variables
        for goal in self._goals:
            if self._allows((*assumed, goal), abs(goal)) and self._allows((*assumed, goal), variables):
                return self._assignment()
        if self._allows(assumed, variables):
            return self._assignment()
        if self._scalars["is_refuted"]:
            return Core([]) if assumed else NoValues.UNSATISFIABLE
        negated = self._solver.learned[: self._scalars["blamed"]].tolist()
        return Core([code >> 1 if code & 1 else -(code >> 1) for code in negated])

    def reduce(self) -> None:
        """Mark useless learned clauses as garbage, and vivify the best."""
        database.mark_useless(self._solver)
        vivify(self._solver, int(self._options["vivify"] * (self._scalars["ticks"] - self._ticks_at_reduction)))
        self._reductions, self._ticks_at_reduction = self._reductions + 1, int(self._scalars["ticks"])
        interval = self._options["reduceint"] * math.sqrt(self._reductions)
        self._next_reduction = int(self._scalars["conflicts"] + interval)

    def _load(self, variables: int) -> None:
        self._solver = self._loader.load(self._solver, variables)

    def _allows(self, assumptions: tuple[int, ...], variables: int) -> bool:
        """Whether the clauses over so many variables can be satisfied together with the assumptions."""
        self._load(variables)
        codes = np.array([2 * abs(literal) + (literal < 0) for literal in assumptions], np.uint32)
        decay, restartint = self._options["decay"], self._options.whole("restartint")
        while (status := search(self._solver, codes, self._next_reduction, decay, restartint)) == INTERRUPTED:
            if self._scalars["conflicts"] >= self._next_reduction:
                self.reduce()
            self._solver = database.collect_garbage(self._solver)
        return status == SATISFIED

    def _assignment(self) -> Array:
        fixed = self._solver.values[::2]
        return np.where(fixed, fixed > 0, self._solver.phases == 0)[1:-1]


def _goals_of(literals: Array) -> list[int]:
    """There are none if the last clause is a unit, or too long for a search on each literal to pay."""
    tail = literals[-_MOST_GOALS - 2 : -1]
    clause = tail[1 + np.flatnonzero(tail == 0).max(initial=-1) :].tolist()
    return sorted(clause, key=abs) if 1 < len(clause) <= _MOST_GOALS else []


def load(formula: Formula, options: Options, context: TaskContext, proof: ProofLog | None = None) -> Search:
    return _Run(formula, options, proof).solve


def warm_up() -> None:
    """A sample that reached a reduction would be slow to solve."""
    literals = np.array([1, 2, 0, -1, 2, 0], np.int32)
    literals.flags.writeable = False
    run = _Run(Formula(Shape(2, 2, 2, len(literals), False), literals, literals), Options(SOLVERS["minicdcl"], {}))
    run.solve()
    run.reduce()
