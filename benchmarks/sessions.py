"""Asks one formula many questions under assumptions: in a session, and as separate solves."""

import argparse
import tempfile
import time
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.daemon import running_daemon
from benchmarks.formulas import read_literals, write_plain
from satfolio_client import Client, Status


def compare(client: Client, file: Path, count: int) -> None:
    literals, random = read_literals(file), Random(0)
    variables = np.unique(np.abs(literals))[1:].tolist()
    queries = [[v * random.choice((-1, 1)) for v in random.sample(variables, 3)] for _ in range(count)]
    with tempfile.NamedTemporaryFile() as plain:
        write_plain(literals, path := Path(plain.name))
        started = time.perf_counter()
        separate = [client.solve(path, assumptions=query).status is Status.SAT for query in queries]
        middle = time.perf_counter()
        with client.session(literals) as session:
            together = [session.solve(query) for query in queries]
        slow, quick = middle - started, time.perf_counter() - middle
    if separate != together:
        raise RuntimeError("the answers differ")
    cells = file.name, np.count_nonzero(literals == 0), sum(together), f"{slow:.2f} s", f"{quick:.2f} s"
    print("|", " | ".join(map(str, cells)), f"| {slow / quick:.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--queries", type=int, default=1000, help="each assumes three random literals")
    arguments = parser.parse_args()
    print("| Formula | Clauses | SAT | Separate solves | Session | Ratio |\n|---|---|---|---|---|---|")
    with running_daemon() as daemon, Client(daemon.address) as client:
        for file in arguments.files:
            compare(client, file, arguments.queries)


if __name__ == "__main__":
    main()
