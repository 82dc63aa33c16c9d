"""Tests a daemon of its own on random cases. It prints each fault as it is found, and exits with 1 if there was any."""

import argparse
import collections
import sys
import tempfile
import time
from dataclasses import replace

from benchmarks.daemon import running_daemon
from benchmarks.random_tester.cases import PORTFOLIO, SESSION, draw_case
from benchmarks.random_tester.formulas import KINDS
from benchmarks.random_tester.tester import ANSWERS, RandomTester, completeness_of_members
from satfolio_client import Client

_DAEMON_FLAGS = ("--workers", 2, "--memory-limit", "1500M", "--memory-total", "3600M")
_CASES_BETWEEN_REPORTS = 10_000


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.random_tester", description=__doc__)
    parser.add_argument("--cases", type=int, default=2000, help="how many cases to run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="start at this case, to run a failed one again")
    parser.add_argument("--solvers", metavar="A,B", help=f"only these members; also {PORTFOLIO} and {SESSION}")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS), help="only these kinds of formula")
    parser.add_argument("--no-evidence", action="store_true", help="want no core or proof, so that transforms can run")
    parser.add_argument("--stop-after", type=int, default=100, metavar="N", help="stop when N cases have failed")
    arguments = parser.parse_args()
    is_complete = completeness_of_members()
    members = arguments.solvers.split(",") if arguments.solvers else list(is_complete)
    if unknown := set(members) - set(is_complete):
        parser.error(f"there is no member {min(unknown)}; there are {', '.join(is_complete)}")

    kinds: collections.Counter[str] = collections.Counter()
    failed = 0
    with (
        tempfile.TemporaryDirectory() as state,
        running_daemon(*_DAEMON_FLAGS, "--state-dir", state) as daemon,
        Client(daemon.address, retries=0) as client,
    ):
        tester, started = RandomTester(client, is_complete), time.monotonic()
        for number in range(arguments.first, arguments.first + arguments.cases):
            case = draw_case(arguments.seed, number, members, arguments.only)
            if arguments.no_evidence and case.member != SESSION:
                case = replace(case, core=False, proof=False, check=False)
            kinds[case.kind] += 1
            if faults := tester.faults_in(case):
                failed += 1
                print(f"case {number}: {'; '.join(faults)}\n    {case}", flush=True)
            if failed >= arguments.stop_after:
                break
            if kinds.total() % _CASES_BETWEEN_REPORTS == 0:
                print(f"{kinds.total()} cases, {failed} failed", file=sys.stderr)
        seconds = time.monotonic() - started

    rows = [("member", *ANSWERS), *((m, *(tester.counts[m, answer] for answer in ANSWERS)) for m in members)]
    for member, *cells in rows:
        print(f"{member:<20}", *(f"{cell:>8}" for cell in cells))
    for counts in (kinds, tester.transforms):
        print(", ".join(f"{count} {name}" for name, count in counts.most_common()))
    print(f"{kinds.total()} cases in {seconds:.1f} s, {kinds.total() / seconds:.0f} a second; {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
