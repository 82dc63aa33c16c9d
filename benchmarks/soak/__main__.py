import argparse
import sys
from pathlib import Path

import uvloop

from benchmarks import soak

parser = argparse.ArgumentParser(description=soak.__doc__)
parser.add_argument("--requests", type=int, default=100_000)
parser.add_argument("--swaps", type=int, default=100, help="every fifth is corrupt")
parser.add_argument("--gentle", action="store_true")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument(
    "--small-disk", type=Path, help="a file system of about 200M that the soak may fill, such as a tmpfs"
)
given = parser.parse_args()
problems = uvloop.run(soak.soak(given.requests, given.swaps, not given.gentle, given.seed, given.small_disk))
print(f"Problems: {len(problems)}", *problems[:20], sep="\n  ")
sys.exit(bool(problems))
