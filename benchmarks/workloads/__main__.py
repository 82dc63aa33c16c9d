"""Writes the workloads' formulas, and a manifest of them for `benchmarks.versus_kissat`."""

import argparse
import csv
import sys
from pathlib import Path

from benchmarks.workloads.inputs import NoSourceError

FORMULAS = list(csv.DictReader(Path(__file__).with_name("formulas.csv").read_text().splitlines()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to write to; formulas that it has are kept")
    parser.add_argument("--split", nargs="+", default=["train", "test", "long"], help="only these splits")
    arguments = parser.parse_args()
    from benchmarks.workloads.recipes import make  # Only now, so that --help works without its tools.

    for row in FORMULAS:
        if row["split"] in arguments.split and not (path := arguments.out / row["path"]).exists():
            try:
                text = make(row["recipe"])
            except NoSourceError as error:
                print(f"skipped {row['path']}: {error}", file=sys.stderr)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    with (arguments.out / "manifest.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, FORMULAS[0])
        writer.writeheader()
        writer.writerows(row for row in FORMULAS if (arguments.out / row["path"]).exists())


if __name__ == "__main__":
    main()
