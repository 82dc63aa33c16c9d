"""Runs a subcommand, and turns what goes wrong into a message and an exit code."""

import gc
import importlib
import os
import sys
import warnings

from satfolio_client.streams import guard_standard_streams
from satfolio_models.errors import DataError
from satfolio_server.cli.arguments import build_parser, check_flags
from satfolio_server.cli.terminal import complain, warn
from satfolio_server.configuration.loading import load_settings
from satfolio_server.errors import SettingsError, UserError

ERROR, USAGE, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
"""At the default, imports keep stopping to look for garbage."""


def main() -> int:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Our matrices are small: threads only get in the way.
    guard_standard_streams()
    warnings.showwarning = lambda message, *_, **__: warn([str(message)])
    arguments = build_parser(*sys.argv[1:2]).parse_args()
    try:
        check_flags(arguments)
        if getattr(arguments, "server", None):
            os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its log repeats our message at each retry.
        settings = load_settings(vars(arguments), os.environ)
        code: int = importlib.import_module(arguments.module).run(arguments, settings)
        sys.stdout.flush()
        if arguments.command == "solve":
            os._exit(code)  # It leaves nothing open, and an orderly exit takes longer than a small solve.
        return code
    except BrokenPipeError:
        return BROKEN_PIPE
    except (UserError, DataError, OSError) as error:
        complain(error)
        return USAGE if isinstance(error, SettingsError) else ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
