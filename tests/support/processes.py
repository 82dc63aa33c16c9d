"""Running the CLI, and waiting for processes."""

import contextlib
import os
import subprocess
import time

import psutil

from benchmarks.daemon import SATFOLIO


def satfolio(*arguments, text=None, **options):
    command = [*SATFOLIO, *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=200, **options)


def importing_first(folder):
    """A value for PYTHONPATH."""
    return os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))


def with_abc(folder, script):
    """A PYTHONPATH under which the ABC program is this shell script."""
    (package := folder / "pyosys").mkdir()
    (package / "__init__.py").touch()
    (package / "yosys-abc").write_text(f"#!/bin/sh\n{script}\n")
    (package / "yosys-abc").chmod(0o755)
    return importing_first(folder)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def status_of(process):
    try:
        return process.status() if process.is_running() else psutil.STATUS_DEAD
    except psutil.NoSuchProcess:
        return psutil.STATUS_DEAD


def all_ended(processes):
    return all(status_of(process) in (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE) for process in processes)


def fakes_below(root, manner):
    found = []
    for process in root.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if manner in process.cmdline():
                found.append(process)
    return found


def fake_holding_memory(root):
    return eventually(lambda: [fake for fake in fakes_below(root, "hold_memory") if fake.memory_info().rss > 120 << 20])


def settled_fakes(root, manner="fork_and_hang"):
    """The fake and the process that it leaves behind, once the go-between has gone."""

    def settled():
        found = fakes_below(root, manner)
        with contextlib.suppress(psutil.Error):
            return len(found) == 2 and found[0].ppid() == found[1].ppid() and found

    return eventually(settled)
