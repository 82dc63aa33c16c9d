"""Every command, program and configuration in the manual's code blocks is run, or is listed here with a reason.

The only changes made to them are free loopback ports, temporary folders and smaller sizes.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from benchmarks.daemon import running_daemon
from satfolio_client import Client, Status
from satfolio_models.bundle import read_bundle
from tests.support.portfolios import FAKE_SOLVER, ranked_portfolio, write_bundle
from tests.support.processes import eventually, satfolio

ROOT = Path(__file__).parents[2]
ADDRESS = "127.0.0.1:50051"
BLOCKS = [
    (str(page.relative_to(ROOT)), token.info, token.content)
    for page in (ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md")))
    for token in MarkdownIt().parse(page.read_text())
    if token.type in ("fence", "code_block")
]

COMMANDS_NOT_RUN = {
    "docker ": "needs Docker; tests/test_deploy.py checks the settings that it passes",
    "kubectl ": "needs a cluster; tests/test_deploy.py checks the settings that it passes",
    "pip install ": "needs a package index, and is how the tests' own environment is made",
    "make test": "runs these tests",
}
BLOCKS_NOT_RUN_HERE = {
    ("docs/architecture.md", "--gRPC-->"): "a diagram",
    ("docs/benchmarks.md", "make bundle"): "takes a minute; test_training_tool.py trains on several scenarios",
    ("examples/README.md", "npm install"): "needs Node.js and a package index",
    ("examples/README.md", "grpcurl -plaintext"): "needs grpcurl",
    ("docs/training.md", "satfolio bundle compare"): "run by test_training_page.py",
    ("docs/operating.md", "--callers callers.toml"): "run by test_access.py",
    ("docs/operating.md", "[members]"): "run by test_training_tool.py",
    ("docs/operating.md", "--token-file operator.token"): "run by test_access.py",
}
blocks_run = set()


def blocks_with(page, fragment):
    return [text for name, _, text in BLOCKS if name == page and fragment in text]


def runs(*blocks):
    """Gives the test each of these blocks in turn, and notes that they are run."""
    blocks_run.update(blocks)
    return pytest.mark.parametrize("block", blocks, ids=lambda text: text.splitlines()[0][:60])


def runs_block_with(page, fragment):
    """If the manual has lost the block, the test fails on an empty one."""
    return runs(*blocks_with(page, fragment) or [f"false # {page} has no block with {fragment}"])


def commands_in(block):
    """Without comments, and without those that cannot be run."""
    lines = (re.sub(r"\s+# .*", "", line) for line in block.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not line.startswith(tuple(COMMANDS_NOT_RUN))]


def shell(command, expected=0):
    process = subprocess.run(["sh", "-ec", command], capture_output=True, text=True, timeout=200)
    assert process.returncode == expected, f"{command}\n{process.stdout}{process.stderr}"
    return process.stdout


def serving(command):
    program, action, *flags = shlex.split(command.removesuffix("&"))
    assert (program, action) == ("satfolio", "serve")
    return running_daemon(*flags)


@pytest.fixture(autouse=True)
def in_a_checkout(tmp_path, monkeypatch):
    for folder in ("benchmarks", "examples", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def test_every_block_is_run_or_has_a_reason():
    excused = {place: blocks_with(*place) for place in BLOCKS_NOT_RUN_HERE}
    assert [place for place, blocks in excused.items() if len(blocks) != 1] == [], "each reason must fit one block"
    covered = blocks_run.union(*excused.values())
    assert [(page, text) for page, _, text in BLOCKS if text not in covered and commands_in(text)] == []


@runs(*(text for _, language, text in BLOCKS if language == "python"))
def test_python(block, daemon, monkeypatch):
    monkeypatch.setenv("SATFOLIO_SERVER", daemon.address)
    exec(block.replace(ADDRESS, daemon.address), {})


@runs_block_with("README.md", "make demo")
def test_the_demo(block):
    (command,) = commands_in(block)
    assert "s SATISFIABLE" in shell(f"{command} --directory {shlex.quote(str(ROOT))} --assume-old .venv/installed")


@runs_block_with("README.md", "satfolio serve")
def test_the_first_solve(block):
    serve, solve = commands_in(block)
    with serving(serve) as daemon:
        assert "s SATISFIABLE" in shell(solve.replace(ADDRESS, daemon.address), 10)


@runs_block_with("docs/api.md", "satfolio solve")
def test_solving_from_the_command_line(block, daemon):
    for command, code in zip(commands_in(block), (10, 20, 10), strict=True):
        shell(command.replace(ADDRESS, daemon.address), code)
    assert Path("refutation.drat").read_text().splitlines()[-1] == "0"


@runs_block_with("docs/proofs.md", "satfolio check")
def test_checking(block, daemon, monkeypatch):
    monkeypatch.setenv("SATFOLIO_SERVER", daemon.address)
    checked, _, verified = (shell(*run) for run in zip(commands_in(block), (20, 20, 0), strict=True))
    assert "c checked" in checked and verified == "s VERIFIED\n"


@runs_block_with("docs/recipes.md", "satfolio serve")
def test_the_solver_program_on_a_socket(block):
    serve, *solve = commands_in(block.replace("$PWD", "."))  # The whole path might be too long for a socket.
    with serving(serve):
        assert shell("\n".join(solve), 10).startswith("s SATISFIABLE")


@runs(*blocks_with("docs/recipes.md", "cbmc "), *blocks_with("docs/recipes.md", "lean "))
def test_other_tools(block, daemon, monkeypatch):
    if not shutil.which(program := block.split()[0]):
        pytest.skip(f"needs the program {program} on the PATH")
    monkeypatch.setenv("SATFOLIO_SERVER", daemon.address)
    shell(block)


@runs_block_with("docs/operating.md", "--state-dir")
def test_serving_with_a_state_folder(block):
    (serve,) = commands_in(block.replace("/var/lib/satfolio", "state"))
    with serving(serve) as daemon, Client(daemon.address) as client:
        assert client.wait_job(client.submit_job([[1]])).status is Status.SAT


@runs_block_with("docs/operating.md", "satfolio bundle push")
def test_swapping_bundles(block):
    digest = read_bundle(write_bundle(Path("my.bundle"), ranked_portfolio(["kissat"]))).digest
    with running_daemon("--workers", 1) as daemon, Client(daemon.address) as client:
        _, listing, _ = (shell(f"{command} --server {daemon.address}") for command in commands_in(block))
        assert digest[:12] in listing and client.list_bundles().active.origin == "shipped"


@runs_block_with("docs/operating.md", "[solvers.")
def test_adding_a_solver_program(block, tmp_path):
    program = tmp_path / "run"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(FAKE_SOLVER)])} honest "$2"\n')
    program.chmod(0o755)
    Path("satfolio.toml").write_text(block.replace("/opt/solvers/run", str(program)))
    process = satfolio("solve", "-", "--config", "satfolio.toml", "--solver", "minisat-fork", text="1 0 -1 2 0")
    assert process.returncode == 10 and "minisat-fork" in process.stdout, process.stderr


@runs_block_with("docs/containers.md", "openssl req")
def test_the_secrets_for_compose(block, monkeypatch):
    """Two daemons with these secrets take the containers' place."""
    *making_secrets, solve = commands_in(block)
    Path("deploy").mkdir()
    shell("\n".join(making_secrets))
    monkeypatch.chdir("deploy/secrets")
    flags = "--workers", 1, "--tls-cert", "tls.crt", "--tls-key", "tls.key", "--callers", "callers.toml"
    with running_daemon(*flags) as first, running_daemon(*flags) as second:
        ports = {"50051": first.address.rpartition(":")[2], "50061": second.address.rpartition(":")[2]}
        shell(re.sub("|".join(ports), lambda port: ports[port[0]], solve), 10)


@runs_block_with("docs/training.md", "satfolio train runs")
def test_collecting_and_then_training(block):
    shell("satfolio generate qcp --size 8 --count 10 --out formulas")
    shell("\n".join(commands_in(block)))
    assert read_bundle(Path("my.bundle")).digest and "<svg" in Path("report.html").read_text()


@runs_block_with("docs/training.md", "dask scheduler")
def test_collecting_on_a_cluster(block):
    scheduler, worker, collect = commands_in(block.replace("--nthreads 8", "--nthreads 1"))
    Path("formulas").mkdir()
    Path("formulas/easy.cnf").write_text("p cnf 3 2\n1 2 0\n-1 3 0\n")
    loopback = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    with contextlib.ExitStack() as stack, Path("dask.log").open("w") as log:

        def start(command):
            process = stack.enter_context(subprocess.Popen(shlex.split(f"{command} {loopback}"), stderr=log))
            stack.callback(process.terminate)

        start(f"{scheduler} --port 0")
        address = eventually(lambda: re.search(r"Scheduler at: +(\S+)", Path("dask.log").read_text()))[1]
        start(worker.replace("tcp://HOST:8786", address))
        shell(collect.replace("tcp://HOST:8786", address))
    assert "easy.cnf" in Path("runs/journal.jsonl").read_text()


@runs(*(text for _, _, text in BLOCKS if text.startswith("python -m benchmarks.")))
def test_benchmarks(block):
    """They need outside data or take minutes, so it is only checked that they start and know these options."""
    for command in commands_in(block):
        usage = shell(re.match(r"python -m \S+( [a-z]+\b)?", command)[0] + " --help")
        assert set(re.findall(r"--[\w-]+", command)) <= set(re.findall(r"--[\w-]+", usage))
