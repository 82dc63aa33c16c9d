"""`satfolio serve`."""

import asyncio
from argparse import Namespace

from satfolio_server.service.daemon import serve
from satfolio_server.service.logs import configure_logs
from satfolio_server.settings import Settings


def run(arguments: Namespace, settings: Settings) -> int:
    configure_logs(settings.log_level)
    asyncio.run(serve(settings))
    return 0
