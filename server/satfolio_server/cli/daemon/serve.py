"""`satfolio serve`."""

import signal
from argparse import Namespace

import uvloop

from satfolio_server.cli.options import refuse_flags
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.capacity import fit_to_machine
from satfolio_server.service.log_stream import LogStream, captured_standard_error


def run(arguments: Namespace, settings: Settings) -> int:
    if not settings.state_dir:
        refuse_flags(arguments, ["max_jobs", "job_space", "job_retention"], "has no effect without --state-dir")
    if not any((address or "").startswith("unix:") for address in (settings.listen, settings.health_listen)):
        refuse_flags(arguments, ["socket_mode"], "has no effect without --listen unix:PATH")
    if not settings.sample_dir:
        refuse_flags(arguments, ["sample_count", "sample_space"], "has no effect without --sample-dir")
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # The files are about to be read anyway.
    with captured_standard_error() as logs:
        uvloop.run(_serve(settings, logs))
    return 0


async def _serve(settings: Settings, logs: LogStream) -> None:
    capacity = fit_to_machine(settings)
    async with capacity.runtime() as runtime:
        # Imported only now, while the launcher warms up.
        from satfolio_server.service.daemon import serve
        from satfolio_server.service.logs import configure_logs

        configure_logs(settings.log_level, logs)
        await serve(settings, capacity, runtime, logs)
