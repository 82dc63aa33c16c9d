"""A worker's loop: receive a task, run it under its memory limit, reply, and take another if it is fit for reuse."""

import os
import resource
import socket
import time
from typing import Any

import psutil

from satfolio_server.errors import UserError
from satfolio_server.runtime import framing
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.messages import Done, Finishing, Loaded, RunTask, Usage
from satfolio_server.runtime.task import TaskContext
from satfolio_server.text.sizes import KIB, MIB

# A fork costs more than most small solves. A worker that grew by more than this would hoard its heap.
REUSABLE_GROWTH = 32 * MIB


def serve(channel: socket.socket) -> None:
    idle = psutil.Process().memory_info()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold a user's formula.
    reusable = True
    kept: dict[str, Any] = {}
    while reusable:
        request, files = framing.receive(channel)
        limit_memory(idle.data + request.memory_limit)
        reusable = _run_task(request, files, channel, idle.rss, kept)


def limit_memory(size: int, pid: int = 0) -> None:
    """RLIMIT_DATA counts private writable memory, and so neither libraries nor the shared formula. 0 is us."""
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.prlimit(pid, resource.RLIMIT_DATA, (size if hard == resource.RLIM_INFINITY else min(size, hard), hard))


def _run_task(
    request: RunTask, files: list[int], channel: socket.socket, idle_memory: int, kept: dict[str, Any]
) -> bool:
    started, cpu_before = time.monotonic(), time.process_time()
    context = TaskContext(
        files, request.memory_limit, lambda: framing.send(channel, Loaded(time.monotonic() - started))
    )
    context.kept, context.report_finishing = kept, lambda: framing.send(channel, Finishing())
    try:
        result = request.task.run(context)
    except UserError as error:
        result = error.with_traceback(None)
    except Exception as error:
        result = Failure(isinstance(error, MemoryError), f"{type(error).__name__}: {error}")
    cpu_seconds = time.process_time() - cpu_before
    memory = max(0, KIB * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - idle_memory)
    if request.task.spawns:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_seconds += children.ru_utime + children.ru_stime
        memory += context.children_memory
    is_wanted = request.continues or memory < REUSABLE_GROWTH
    reusable = is_wanted and not request.task.spawns and not isinstance(result, Failure)
    framing.send(channel, Done(result, Usage(time.monotonic() - started, cpu_seconds, memory), reusable))
    if reusable:
        context.cleanup.close()
        for file in files:
            os.close(file)
    else:
        channel.recv(1)  # Wait to be killed, without freeing anything.
    return reusable
