"""Shares `max-jobs` and `job-space` among the owners of jobs.

One owner may fill both. Others still have a right to an equal share each, and results within it are never dropped for
another's sake. Unfinished jobs are never dropped at all, so the bounds can be passed until those have run.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import OverloadError


@dataclass(frozen=True)
class Holdings:
    """By owner."""

    counts: Counter[str]
    sizes: Counter[str]
    finished: dict[str, Iterator[tuple[str, int]]]
    """Each job's id and size, the oldest first."""


def jobs_to_drop(held: Holdings, settings: Settings, newcomer: str | None) -> list[str]:
    """The holdings include a new job of the newcomer's. Raises OverloadError if that has to wait."""
    doomed = []
    for amounts, bound in ((held.counts, settings.max_jobs), (held.sizes, settings.job_space)):
        while amounts.total() > bound:
            over_share = [owner for owner, amount in amounts.most_common() if amount * len(amounts) > bound]
            for owner in over_share:
                if oldest := next(held.finished[owner], None):
                    doomed.append(oldest[0])
                    held.counts[owner] -= 1
                    held.sizes[owner] -= oldest[1]
                    break
            else:
                if newcomer in over_share:
                    unfinished = held.counts[newcomer] - 1
                    raise OverloadError(
                        f"{unfinished} jobs are unfinished already (max-jobs, job-space); try again later"
                    )
                break
    return doomed
