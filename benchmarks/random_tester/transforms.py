"""Puts the tester's circuits through a member's transforms in this process, which is quicker than through a daemon.

Only circuits that reach the member's last transform count. Each verdict is compared with an independent solver's.
"""

import argparse
import collections
import itertools
import sys

from benchmarks.random_tester.cases import draw_case
from benchmarks.random_tester.checks import is_satisfiable
from satfolio_server.tasks.definitions import Solve
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Verdict
from tests.support.solving import defined, prepared

_KINDS = ("circuit", "odd-circuit", "wide-miter")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.random_tester.transforms", description=__doc__)
    parser.add_argument("definition", help="as in 'circuit > sweep > minicdcl'")
    parser.add_argument("--cases", type=int, default=2000, help="how many circuits must reach the last transform")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    member, counts, failed = defined(arguments.definition), collections.Counter(), 0
    for number in itertools.takewhile(lambda _: counts.total() < arguments.cases, itertools.count()):
        (query,) = draw_case(arguments.seed, number, [member.name], _KINDS).queries
        with prepared(member.definition, query.clauses, Evidence(), tuple(query.assumptions)) as (context, early):
            verdict = (early or Solve(member).run(context)).verdict
            counts[verdict.name] += len(context.files) > len(member.forms) and verdict is not Verdict.GAVE_UP
        truth = Verdict.SAT if is_satisfiable(query.clauses, query.assumptions) else Verdict.UNSAT
        if verdict not in (truth, Verdict.GAVE_UP):
            failed += 1
            print(f"case {number}: {verdict.name}, but it is {truth.name}", flush=True)
    print(f"Of {number + 1} circuits, {counts['SAT']} SAT and {counts['UNSAT']} UNSAT reached it; {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
