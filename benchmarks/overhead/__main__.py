"""Prints what calling the service costs beside a peer or a baseline, and the target for each ratio."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.overhead import calls, large, scaling, starts

PARTS = {
    "small": calls.small_formulas,
    "large": large.large_formulas,
    "scaling": scaling.ten_times_the_input,
    "rate": calls.rate_of_trivial_calls,
    "starts": starts.starts,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="formulas; a manifest.csv there may give path and split")
    parser.add_argument("--kissat", default="kissat", help="the Kissat 4.0.4 binary")
    parser.add_argument("--split", default="test")
    parser.add_argument("--clauses", type=float, nargs="+", default=[1e6, 2e6, 2e7], help="of the large formulas")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    print("| Work | satfolio | Compared with | Ratio | Target |\n|---|---|---|---|---|")
    for part in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            for row in PARTS[part](arguments, Path(folder)):
                print(row, flush=True)


if __name__ == "__main__":
    main()
