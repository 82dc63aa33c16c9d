"""Times CBMC on the programs here with Kissat, and with `satfolio-solver` through a daemon and without one."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.daemon import SOLVER_PROGRAM, running_daemon

PROGRAMS = Path(__file__).with_name("programs")
SIZES = {
    "collision": (4, 5),
    "crc": (12, 20),
    "factors": (10967535067, 100003300009),
    "heap": (9, 11),
    "multiply": (9, 10),
    "popcount": (25, 28),
    "queue": (12, 14),
    "search": (24, 32),
    "sort": (6,),
    "square_root": (11, 13),
}
"""The values of each program's N. They were chosen by Kissat's times alone."""
_VERDICTS = {0: "holds", 10: "fails"}


def run_cbmc(cbmc: str, program: str, size: int, solver: object, server: str = "") -> tuple[str, float]:
    """The verdict, and CBMC's total time."""
    flags = f"-DN={size}", "--no-standard-checks", "--external-sat-solver", str(solver)
    started, environment = time.perf_counter(), os.environ | {"SATFOLIO_SERVER": server}
    process = subprocess.run([cbmc, PROGRAMS / f"{program}.c", *flags], capture_output=True, env=environment)
    if process.returncode not in _VERDICTS:
        raise RuntimeError(f"CBMC failed on {program}:\n{process.stderr.decode()}")
    return _VERDICTS[process.returncode], time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cbmc", description=__doc__)
    parser.add_argument("--cbmc", default="cbmc")
    parser.add_argument("--kissat", default="kissat", help="the Kissat 4.0.4 binary")
    parser.add_argument("--only", nargs="+", choices=SIZES, default=list(SIZES))
    arguments, rows, disagreements = parser.parse_args(), [], 0
    print("| Program | N | Claim | Kissat | Through a daemon | Without one |\n|---|---|---|---|---|---|")
    with running_daemon("--workers", 1) as daemon:
        solvers = (arguments.kissat, ""), (SOLVER_PROGRAM, daemon.address), (SOLVER_PROGRAM, "")
        for program, size in ((name, size) for name in arguments.only for size in SIZES[name]):
            verdicts, times = zip(*(run_cbmc(arguments.cbmc, program, size, *s) for s in solvers), strict=True)
            disagreements += len(set(verdicts)) > 1
            rows += [times] * (times[0] >= 1)
            cells = " | ".join(f"{seconds:.2f} s" for seconds in times)
            print(f"| {program} | {size} | {'/'.join(sorted(set(verdicts)))} | {cells} |", flush=True)
    print(f"{disagreements} disagreements. On the {len(rows)} checks that take Kissat a second or more:")
    for name, times in zip(("Kissat", "daemon", "local"), zip(*rows, strict=True), strict=False):
        ratio = statistics.geometric_mean(row[0] / seconds for row, seconds in zip(rows, times, strict=True))
        print(f"{name}: {sum(times):.1f} s in all, {ratio:.2f}x by the geometric mean")
    return int(disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())
