"""What unit propagation makes of the assumptions. It decides nothing, so there is nothing for the gate to judge."""

from satfolio_server.tasks.incremental import WarmSolver
from satfolio_server.tasks.results import Answer, Findings, Verdict


def ask(solver: WarmSolver, phase_saving: int = 0) -> Answer:
    is_consistent, assigned = solver.cadical.propagate(solver.assumptions, phase_saving)
    return Answer(Verdict.GAVE_UP, findings=Findings(solver.formula.as_sent(assigned), not is_consistent))
