"""Asks for proofs of unsatisfiable files, checks them with dratify, and checks that damaged ones fail."""

import argparse
import io
import sys
import tempfile
from collections import Counter
from pathlib import Path

from dratify import check_proof, parse_dimacs

from benchmarks.daemon import running_daemon
from benchmarks.formulas import choose_files, read_literals, write_plain
from satfolio_client import Client, Status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--timeout", type=float, default=0.3, help="checking takes many times as long as solving")
    arguments = parser.parse_args()
    tally, provers = Counter(), Counter()
    with running_daemon() as daemon, Client(daemon.address) as client, tempfile.NamedTemporaryFile() as plain:
        for name in choose_files(arguments.corpus):
            result = client.solve(arguments.corpus / name, arguments.timeout, proof=(proof := io.BytesIO()))
            if result.status is not Status.UNSAT:
                continue
            write_plain(read_literals(arguments.corpus / name), Path(plain.name))
            formula, lines = parse_dimacs(Path(plain.name).read_text()), proof.getvalue().decode().splitlines(True)
            provers[result.solver] += 1
            tally["passed" if check_proof(formula, "".join(lines)).ok else f"FAILED {name}"] += 1
            if not check_proof(formula, "0\n").ok:  # Otherwise unit propagation refutes it, and no lemma matters.
                lemmas = [line for line in lines if not line.startswith("d")]
                is_accepted = check_proof(formula, "".join(lemmas[: len(lemmas) // 10]) + "0\n").ok
                tally["cut to a tenth and " + ("still valid" if is_accepted else "rejected")] += 1
            if provers.total() == arguments.count:
                break
    print(dict(tally), dict(provers))
    return tally["passed"] < arguments.count


if __name__ == "__main__":
    sys.exit(main())
