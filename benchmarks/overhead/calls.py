"""Small formulas: the time of one call through each interface, and the rate of many."""

import asyncio
import statistics
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

import grpc

from benchmarks.daemon import running_daemon
from benchmarks.formulas import choose_files, read_literals, write_plain
from benchmarks.overhead.measuring import medians, row
from benchmarks.versus_kissat import run_kissat
from satfolio_client import AsyncClient, Client
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub

_QUICK = 0.05
_CALLERS = 16
_TRIVIAL = b"p cnf 2 2\n1 -2 0\n2 0\n"
_EMPTY_SERVER = """
import asyncio, grpc
async def answer(request, context):
    return b""
async def main():
    server = grpc.aio.server()
    method = grpc.unary_unary_rpc_method_handler(answer)
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Empty", {"Call": method})])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await server.wait_for_termination()
asyncio.run(main())
"""


def small_formulas(arguments: Namespace, folder: Path) -> Iterator[str]:
    times, path = [], folder / "formula.cnf"
    with (
        running_daemon("--state-dir", folder / "state") as daemon,
        Client(daemon.address) as client,
        grpc.insecure_channel(daemon.address, [("grpc.max_send_message_length", -1)]) as channel,
        asyncio.Runner() as loop,
    ):
        async_client, stub = AsyncClient(daemon.address), SolverStub(channel)
        works = {
            "`Client`": lambda: client.solve(path).assignment,
            "`AsyncClient`": lambda: loop.run(async_client.solve(path)).assignment,
            "raw gRPC": lambda: stub.Solve(pb.SolveRequest(formula=path.read_bytes())),
        }

        def kissat() -> None:
            subprocess.run([arguments.kissat, "-q", path], stdout=subprocess.PIPE)

        for name in choose_files(arguments.corpus, arguments.split):
            write_plain(read_literals(arguments.corpus / name), path)
            if path.stat().st_size < 4e6 and run_kissat(arguments.kissat, path, _QUICK)[0] != "UNKNOWN":
                times.append(medians(3, kissat, *works.values()))
        loop.run(async_client.close())
    peer, *ours = zip(*times, strict=True)
    for interface, own in zip(works, ours, strict=True):
        work = f"{len(times)} files that Kissat solves within 50 ms, {interface}"
        yield row(f"{work}: median time", 1e3 * statistics.median(own), 1e3 * statistics.median(peer), "ms", 1.0)
        middle = sorted(zip(own, peer, strict=True), key=lambda pair: pair[0] / pair[1])[len(own) // 2]
        yield row(f"{work}: the file with the median ratio", 1e3 * middle[0], 1e3 * middle[1], "ms", 1.0)


def rate_of_trivial_calls(arguments: Namespace, folder: Path) -> Iterator[str]:
    async def measure(address: str, empty_port: int) -> list[float]:
        async with (
            grpc.aio.insecure_channel(f"127.0.0.1:{empty_port}") as empty_channel,
            grpc.aio.insecure_channel(address) as channel,
            AsyncClient(address) as client,
        ):
            empty, solve, request = empty_channel.unary_unary("/Empty/Call"), SolverStub(channel).Solve, _TRIVIAL
            calls = lambda: empty(b""), lambda: client.solve(request), lambda: solve(pb.SolveRequest(formula=request))
            rounds = [[await _rate(call) for call in calls] for _ in range(5)]
        return [statistics.median(rates) for rates in zip(*rounds, strict=True)]

    with (
        running_daemon() as daemon,
        subprocess.Popen([sys.executable, "-c", _EMPTY_SERVER], stdout=subprocess.PIPE) as peer,
    ):
        try:
            empty, *ours = asyncio.run(measure(daemon.address, int(peer.stdout.readline())))
        finally:
            peer.kill()
    for interface, rate in zip(("`AsyncClient`", "raw gRPC"), ours, strict=True):
        yield row(f"Trivial formulas from 16 callers, {interface}; against an empty call", rate, empty, "/s", 0.5)


async def _rate(call: Callable[[], Awaitable[object]], seconds: float = 0.7) -> float:
    async def caller() -> int:
        count = 0
        while time.perf_counter() < started + seconds:
            await call()
            count += 1
        return count

    started = time.perf_counter()
    return sum(await asyncio.gather(*(caller() for _ in range(_CALLERS)))) / (time.perf_counter() - started)
