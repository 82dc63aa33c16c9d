"""Ends a blocking call whose daemon has fallen silent.

A session's stream and a proof of unknown length can have no gRPC deadline, and a blocking read takes no timeout.
"""

import math
import threading
import time
from collections.abc import Iterator
from typing import Any

import grpc

from satfolio_client.errors import Unavailable
from satfolio_client.retries import SILENT, Retries

_SECONDS_BETWEEN_LOOKS = 0.5


class Watchdog:
    def __init__(self, call: Any) -> None:
        self._call = call
        self._gives_up_at = math.inf
        self._gave_up = False
        self._thread: threading.Thread | None = None

    def messages(self, retries: Retries) -> Iterator[Any]:
        """The call's messages. The time that the caller spends on each does not count as silence."""
        while True:
            if (seconds := retries.longest_silence) is not None:
                self._gives_up_at = time.monotonic() + seconds
                self._start()
            try:
                message = next(self._call, None)
            except grpc.RpcError:
                if self._gave_up:
                    raise Unavailable(SILENT) from None
                raise
            finally:
                self._gives_up_at = math.inf
            if message is None:
                return
            yield message

    def _start(self) -> None:
        if not self._thread:
            ended = threading.Event()
            if self._call.add_callback(ended.set):
                self._thread = threading.Thread(target=self._watch, args=[ended], daemon=True)
                self._thread.start()

    def _watch(self, ended: threading.Event) -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            if time.monotonic() > self._gives_up_at:
                self._gave_up = True
                self._call.cancel()
                return
