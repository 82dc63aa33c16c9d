"""Whether gRPC can be used in a forked process.

gRPC resets itself in the child only if none of its threads was at work during the fork. Otherwise any use of it there
may hang or crash, even on a new channel, so the client refuses instead.
"""

import os
import weakref

from satfolio_client.errors import NotPossible

active: weakref.WeakSet[object] = weakref.WeakSet()
"""What keeps a thread of gRPC at work: running calls, open sessions and asyncio channels."""
_was_active_at_fork = False


def is_safe() -> bool:
    return not _was_active_at_fork


def check() -> None:
    if _was_active_at_fork:
        raise NotPossible(
            "gRPC cannot be used here: this process was forked while its parent had an open session, an open "
            "AsyncClient or a running call. Close those before the fork, or start workers with "
            "multiprocessing.get_context('spawn')"
        )


def _note_fork() -> None:
    global _was_active_at_fork
    _was_active_at_fork |= bool(active)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
