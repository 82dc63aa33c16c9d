"""Clients for the satfolio SAT solving service."""

import importlib
from typing import TYPE_CHECKING

from satfolio_client.errors import (
    AccessDenied,
    InvalidInput,
    LimitExceeded,
    NotFound,
    NotPossible,
    Overloaded,
    SatfolioError,
    Unavailable,
    Undecided,
)
from satfolio_client.results import (
    BundleHistory,
    End,
    Explanation,
    Job,
    JobState,
    Neighbour,
    PlannedStep,
    Prediction,
    Progress,
    Reason,
    Result,
    ServedBundle,
    Stage,
    Status,
    Step,
)

if TYPE_CHECKING:
    from satfolio_client.async_client import AsyncClient
    from satfolio_client.async_session import AsyncSession
    from satfolio_client.client import Client
    from satfolio_client.options import SolveOptions
    from satfolio_client.reading import Formula
    from satfolio_client.session import Session
    from satfolio_client.tls import Tls
else:
    # These load gRPC, which a local solve does not need though it shares the results.
    _MODULES = {
        "AsyncClient": "async_client",
        "AsyncSession": "async_session",
        "Client": "client",
        "Tls": "tls",
        "SolveOptions": "options",
        "Session": "session",
        "Formula": "reading",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = [
    "AccessDenied",
    "AsyncClient",
    "AsyncSession",
    "BundleHistory",
    "Client",
    "End",
    "Explanation",
    "Formula",
    "InvalidInput",
    "Job",
    "JobState",
    "LimitExceeded",
    "Neighbour",
    "NotFound",
    "NotPossible",
    "Overloaded",
    "PlannedStep",
    "Prediction",
    "Progress",
    "Reason",
    "Result",
    "SatfolioError",
    "ServedBundle",
    "Session",
    "SolveOptions",
    "Stage",
    "Status",
    "Step",
    "Tls",
    "Unavailable",
    "Undecided",
]
