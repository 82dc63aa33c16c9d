"""Times `satfolio features` as a whole command, and the cheap groups beside gbdc's base features.

gbdc is no dependency of the project: `pip install gbdc` first.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import gbdc

from benchmarks.daemon import SATFOLIO
from benchmarks.formulas import easy_formula, write_plain

CHEAP_GROUPS = "size,variable_clause_graph,variable_graph,clause_graph,balance,horn"


def features(path: Path, groups: str) -> tuple[float, float]:
    """Seconds for the whole command, and from the file to the values within it."""
    started = time.perf_counter()
    output = subprocess.check_output([*SATFOLIO, "features", path, "--groups", groups, "--json"])
    return time.perf_counter() - started, sum(json.loads(output)["seconds"].values())


def peer(path: Path) -> float:
    started = time.perf_counter()
    gbdc.extract_base_features(str(path))
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as folder:
        write_plain(easy_formula(3_000_000), generated := Path(folder, "3000000-clauses.cnf"))
        print("| File | All groups: command | File to values | Cheap groups: file to values | gbdc | Ratio |")
        print("|---|---|---|---|---|---|")
        for path in (*files, generated):
            runs = [(*features(path, "all"), features(path, CHEAP_GROUPS)[1], peer(path)) for _ in range(3)]
            medians = list(map(statistics.median, zip(*runs, strict=True)))
            cells = " | ".join(f"{seconds:.3f} s" for seconds in medians)
            print(f"| {path.name} | {cells} | {medians[3] / medians[2]:.1f}x |")


if __name__ == "__main__":
    main()
