import argparse
import json
from pathlib import Path

import uvloop

from benchmarks.overload import floods, load
from benchmarks.overload.plot import plot


async def run_load(given: argparse.Namespace) -> None:
    workload = load.mix_from(given.workloads) if given.workloads else load.equal_requests()
    async for row in load.measure(workload, given.loads, given.seconds):
        print(json.dumps(row), flush=True)


async def run_floods(given: argparse.Namespace) -> None:
    for flood in given.only:
        print(json.dumps(await floods.measure(flood, given.seconds)), flush=True)


parser = argparse.ArgumentParser(description="Benchmarks of overload. They print lines of JSON.")
commands = parser.add_subparsers(required=True)
command = commands.add_parser("load", help=load.__doc__.partition(".")[0])
command.add_argument("--workloads", type=Path, help="a folder with manifest.csv; without it, equal requests of 3 s")
command.add_argument("--loads", type=float, nargs="+", default=[0.5, 1, 2, 4, 10])
command.add_argument("--seconds", type=float, default=48, help="for which requests arrive, at each load")
command.set_defaults(run=lambda given: uvloop.run(run_load(given)))
command = commands.add_parser("floods", help=floods.__doc__)
command.add_argument("--only", nargs="+", choices=floods.FLOODS, default=list(floods.FLOODS))
command.add_argument("--seconds", type=float, default=15)
command.set_defaults(run=lambda given: uvloop.run(run_floods(given)))
command = commands.add_parser("plot", help="Draws what `load` printed")
command.add_argument("results", type=Path)
command.add_argument("svg", type=Path)
command.set_defaults(run=lambda given: plot(list(map(json.loads, given.results.read_text().splitlines())), given.svg))
arguments = parser.parse_args()
arguments.run(arguments)
