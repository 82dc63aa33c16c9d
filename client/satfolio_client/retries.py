"""When a failed call is made again."""

import random
import time

from satfolio_client.errors import Overloaded, SatfolioError, Unavailable

DEFAULT_RETRIES = 4
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_SILENCE_PAST_TIMEOUT = 3.0
SILENT = f"the daemon is silent {_SILENCE_PAST_TIMEOUT:g} s after the timeout, and may be frozen or cut off"


class Retries:
    """The attempts at one call. Its timeout covers them all."""

    def __init__(self, most: int, timeout: float | None) -> None:
        self._most = most
        self._made = 0
        self._timeout = timeout
        self._started = time.monotonic()

    @property
    def time_left(self) -> float | None:
        if self._timeout is None:
            return None
        return max(1e-3, self._timeout - (time.monotonic() - self._started))

    @property
    def longest_silence(self) -> float | None:
        """The seconds to wait for the reply's next message. A daemon answers UNKNOWN at the timeout."""
        return None if (left := self.time_left) is None else left + _SILENCE_PAST_TIMEOUT

    def pause_after(self, error: SatfolioError) -> float:
        """The seconds to wait before the next attempt. Raises the error if there is to be none."""
        if self._made >= self._most or not isinstance(error, Overloaded | Unavailable):
            raise error from None
        backoff = min(_FIRST_PAUSE * 2 ** min(self._made, 10), _LONGEST_PAUSE)
        pause = max(backoff, error.retry_after if isinstance(error, Overloaded) else 0) * random.uniform(1, 1.5)
        self._made += 1
        if (left := self.time_left) is not None and pause >= left:
            raise error from None
        return pause
