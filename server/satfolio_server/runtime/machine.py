"""The cores and memory that we really have. psutil reports the host's, so a container's limits come first."""

import functools
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

import psutil


def usable_cores(root: Path = Path("/")) -> int:
    quotas = [line.split() for line in _limits(root, "", "cpu.max")]
    quotas += map(list, zip(*(_limits(root, "cpu", f"cpu.cfs_{n}_us") for n in ("quota", "period")), strict=False))
    shares = [int(quota) / int(period) for quota, period in quotas if quota.isdigit()]
    return max(1, math.floor(min([len(os.sched_getaffinity(0)), *shares])))


def usable_memory(root: Path = Path("/")) -> int:
    limits = [*_limits(root, "", "memory.max"), *_limits(root, "memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())])


def _limits(root: Path, controller: str, name: str) -> Iterator[str]:
    """A file's text in our cgroup and in each one above it. Version 2 has the controller ''."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            for folder in (Path(group), *Path(group).parents):
                file = root / "sys/fs/cgroup" / controller / folder.relative_to("/") / name
                if file.exists():
                    yield file.read_text().strip()


@functools.cache
def processor_name() -> str:
    match = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else os.uname().machine
