"""Clients for the satfolio SAT solving service."""

from satfolio_client.async_client import AsyncClient
from satfolio_client.client import Client
from satfolio_client.errors import InvalidInput, LimitExceeded, Overloaded, SatfolioError, Unavailable
from satfolio_client.results import (
    End,
    Explanation,
    Neighbour,
    PlannedStep,
    Prediction,
    Reason,
    Result,
    Stage,
    Status,
    Step,
)
from satfolio_client.upload import Formula

__all__ = [
    "AsyncClient",
    "Client",
    "End",
    "Explanation",
    "Formula",
    "InvalidInput",
    "LimitExceeded",
    "Neighbour",
    "Overloaded",
    "PlannedStep",
    "Prediction",
    "Reason",
    "Result",
    "SatfolioError",
    "Stage",
    "Status",
    "Step",
    "Unavailable",
]
