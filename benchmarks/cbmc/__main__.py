"""Times CBMC on the programs here with Kissat and with `satfolio-solver`, in turn."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.daemon import SOLVER_PROGRAM, running_daemon

PROGRAMS = Path(__file__).with_name("programs")
SIZES = {
    "collision": (5,),
    "crc": (12,),
    "factors": (10967535067,),
    "heap": (11,),
    "multiply": (10, 11),
    "popcount": (28, 31),
    "queue": (14,),
    "search": (24,),
    "sort": (6,),
    "square_root": (12,),
}
"""The values of each program's N. They were chosen by Kissat's times alone."""
_VERDICTS = {0: "holds", 10: "fails"}


def run_cbmc(cbmc: str, program: str, size: int, solver: object, server: str = "") -> str:
    """Returns the verdict."""
    flags = f"-DN={size}", "--no-standard-checks", "--external-sat-solver", str(solver)
    environment = os.environ | {"SATFOLIO_SERVER": server}
    process = subprocess.run([cbmc, PROGRAMS / f"{program}.c", *flags], capture_output=True, env=environment)
    if process.returncode not in _VERDICTS:
        raise RuntimeError(f"CBMC failed on {program}:\n{process.stderr.decode()}")
    return _VERDICTS[process.returncode]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cbmc", description=__doc__)
    parser.add_argument("--cbmc", default="cbmc")
    parser.add_argument("--kissat", default="kissat", help="the Kissat 4.0.4 binary")
    parser.add_argument("--only", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--local", action="store_true", help="solve without a daemon")
    parser.add_argument("--cpu", action="store_true", help="count processor time, as on a machine that is not idle")
    arguments, rows, disagreements = parser.parse_args(), [], 0
    print("| Program | N | Claim | Kissat | satfolio |\n|---|---|---|---|---|")
    with running_daemon("--workers", 1) as daemon:
        clock = (lambda: sum(os.times()[2:4]) + daemon.cpu_seconds()) if arguments.cpu else time.perf_counter
        solvers = (arguments.kissat,), (SOLVER_PROGRAM, "" if arguments.local else daemon.address)
        for program, size in ((name, size) for name in arguments.only for size in SIZES[name]):
            verdicts, times = zip(*(_timed(clock, arguments.cbmc, program, size, *s) for s in solvers), strict=True)
            disagreements += len(set(verdicts)) > 1
            rows += [times] * (times[0] >= 1)
            claim = "/".join(dict.fromkeys(verdicts))
            print(f"| {program} | {size} | {claim} | {times[0]:.2f} s | {times[1]:.2f} s |", flush=True)
    print(f"{disagreements} disagreements")
    if rows:
        (theirs, ours), ratio = map(sum, zip(*rows, strict=True)), statistics.geometric_mean(a / b for a, b in rows)
        print(f"On the {len(rows)} checks that take a second or more with Kissat: {theirs:.1f} s against {ours:.1f} s")
        print(f"The speed-up is {theirs / ours:.2f}x in all, and {ratio:.2f}x by the geometric mean")
    return int(disagreements > 0)


def _timed(clock: Callable[[], float], *arguments: object) -> tuple[str, float]:
    started = clock()
    return run_cbmc(*arguments), clock() - started


if __name__ == "__main__":
    sys.exit(main())
