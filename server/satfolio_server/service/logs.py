"""Logs go to standard error: readable on a terminal, and JSON lines anywhere else."""

from typing import TextIO, cast

import structlog

from satfolio_server.service.log_stream import LogStream


def configure_logs(level: str, stream: LogStream) -> None:
    renderer = structlog.dev.ConsoleRenderer() if stream.is_terminal else structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[structlog.processors.add_log_level, structlog.processors.TimeStamper(fmt="iso"), renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(cast(TextIO, stream)),
        cache_logger_on_first_use=True,
    )
