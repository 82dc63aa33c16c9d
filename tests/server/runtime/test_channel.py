"""The daemon's end of a socket, on the daemon's event loop and on the one that local solving uses."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import sys
from random import Random

import psutil
import pytest
import uvloop

from satfolio_server.runtime import framing
from satfolio_server.runtime.handles import Channel
from tests.support.formulas import contents, holding

pytestmark = pytest.mark.parametrize("run", [uvloop.run, asyncio.run], ids=["uvloop", "asyncio"])

LARGE = Random(0).randbytes(8 << 20)
ECHO = """
import os, socket
from satfolio_server.runtime import framing
connection = socket.socket(fileno=0)
while True:
    message, files = framing.receive(connection)
    framing.send(connection, (message, [os.pread(file, 100, 0) for file in files]))
"""


@contextlib.contextmanager
def echoing():
    """A channel to a process that sends back each message and the text of its files, and a queue of the replies."""
    ours, theirs = socket.socketpair()
    with theirs, subprocess.Popen([sys.executable, "-c", ECHO], stdin=theirs) as process:
        theirs.close()
        replies = asyncio.Queue()
        try:
            with contextlib.closing(Channel(ours, replies.put_nowait)) as channel:
                yield channel, process, lambda: asyncio.wait_for(replies.get(), 60)
        finally:
            process.kill()


def test_messages_wait_in_order_for_a_stopped_process_and_keep_their_files(run):
    async def main():
        texts = [b"file %d" % number for number in range(framing.MOST_FILES)]
        with echoing() as (channel, process, reply):
            process.send_signal(signal.SIGSTOP)
            channel.send(LARGE)
            with contextlib.ExitStack() as stack:
                files = [stack.enter_context(holding(text)) for text in texts]
                channel.send(LARGE[::-1], files)
                channel.send("last", files[:1])
                assert list(map(contents, files)) == texts
            process.send_signal(signal.SIGCONT)
            assert [await reply() for _ in range(3)] == [(LARGE, []), (LARGE[::-1], texts), ("last", texts[:1])]

    run(main())


def test_a_process_that_is_paused_in_the_middle_of_a_message_gets_all_of_it(run):
    async def main():
        with echoing() as (channel, process, reply):
            channel.send("started")
            await reply()
            channel.send(LARGE)
            echo = asyncio.ensure_future(reply())
            while not echo.done():
                process.send_signal(signal.SIGSTOP)
                os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                process.send_signal(signal.SIGCONT)
                await asyncio.sleep(0.001)
            assert echo.result() == (LARGE, [])

    run(main())


def test_a_process_that_dies_with_messages_unsent_is_reported_and_leaves_no_file_open(run):
    async def main():
        before = psutil.Process().num_fds()
        with echoing() as (channel, process, reply), holding() as file:
            process.send_signal(signal.SIGSTOP)
            channel.send(LARGE, [file])
            channel.send(LARGE, [file])
            process.kill()
            process.wait()
            channel.send("too late", [file])
            assert await reply() is None and not channel.is_open
        assert psutil.Process().num_fds() <= before

    run(main())


def test_too_many_files_are_refused_rather_than_lost(run):
    async def main():
        with echoing() as (channel, _, _), holding() as file, pytest.raises(ValueError, match="files"):
            channel.send("task", [file] * (framing.MOST_FILES + 1))

    run(main())
