"""The bundle that serves and those before it, kept across restarts. A failed change leaves everything as it was.

Every method blocks.
"""

import json
import time
from pathlib import Path

import structlog

from satfolio_client.results import ServedBundle
from satfolio_models.errors import DataError
from satfolio_models.files import replace_file
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.bundles import Checked, check_bundle, load_bundle
from satfolio_server.errors import StateError, UserError
from satfolio_server.service.state_folder import naming_disk_errors, private_part

FORMAT_VERSION = 1
SHIPPED, FILE, PUSHED = "shipped", "file", "pushed"
_MOST_KEPT = 20
_INDEX = "history.json"

log = structlog.get_logger()


class BundleHistory:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = private_part(settings.state_dir, "bundles") if settings.state_dir else None
        self._shipped = load_bundle(None, settings)
        self._first = ServedBundle(self._shipped.bundle.digest, SHIPPED, time.time())
        self._later: list[ServedBundle] = []
        """Newest first. The shipped bundle lies below them all."""
        self._kept: dict[str, Path | bytes] = {}
        """By digest: in the state folder or, without one, in memory."""
        self._file_digest: str | None = None
        """Of the `bundle` file as it was last loaded."""
        if self._folder and (self._folder / _INDEX).exists():
            self._restore(self._folder)
        self._later, self.active = self._newest_usable(self._later)
        self._follow_configuration()

    @property
    def entries(self) -> tuple[ServedBundle, ...]:
        return (*self._later, self._first)

    def push(self, content: bytes) -> None:
        self._serve(check_bundle(content, "the bundle", self._settings), PUSHED, self._file_digest)

    def reload_file(self) -> None:
        if not self._settings.bundle:
            raise StateError("there is no --bundle file to reload")
        checked = load_bundle(self._settings.bundle, self._settings)
        self._serve(checked, FILE, checked.bundle.digest)

    def roll_back(self) -> None:
        if not self._later:
            raise StateError("the shipped bundle serves, and none served before it")
        self._change(*self._newest_usable(self._later[1:]), self._file_digest)

    def _follow_configuration(self) -> None:
        """At the start, the history stands unless the `bundle` setting has changed."""
        if not self._settings.bundle:
            if self._file_digest:
                self._change(*self._newest_usable([entry for entry in self._later if entry.origin != FILE]), None)
            return
        try:
            checked = load_bundle(self._settings.bundle, self._settings)
        except (DataError, OSError) as error:
            if not self._later:
                raise
            log.error("the bundle file is refused, and the last bundle serves", cause=str(error))
            return
        if checked.bundle.digest != self._file_digest:
            self._serve(checked, FILE, checked.bundle.digest)

    def _serve(self, checked: Checked, origin: str, file_digest: str | None) -> None:
        later = self._later
        if checked.bundle.digest != self.active.bundle.digest:
            later = [ServedBundle(checked.bundle.digest, origin, time.time()), *later][:_MOST_KEPT]
        self._change(later, checked, file_digest)

    def _change(self, later: list[ServedBundle], active: Checked, file_digest: str | None) -> None:
        digest, folder = active.bundle.digest, self._folder
        known = self._kept | {digest: folder / f"{digest}.bundle" if folder else active.content}
        kept = {entry.digest: known[entry.digest] for entry in later}
        if folder:
            with naming_disk_errors():
                if digest in kept:
                    replace_file(folder / f"{digest}.bundle", active.content)
                index = {"format": FORMAT_VERSION, "file": file_digest, "bundles": [vars(entry) for entry in later]}
                replace_file(folder / _INDEX, json.dumps(index, indent=1).encode())
                for dropped in self._kept.keys() - kept.keys():
                    (folder / f"{dropped}.bundle").unlink(missing_ok=True)
        self._later, self.active, self._kept, self._file_digest = later, active, kept, file_digest

    def _newest_usable(self, entries: list[ServedBundle]) -> tuple[list[ServedBundle], Checked]:
        for position, entry in enumerate(entries):
            try:
                content = kept.read_bytes() if isinstance(kept := self._kept[entry.digest], Path) else kept
                return entries[position:], check_bundle(content, entry.digest, self._settings)
            except (DataError, OSError) as error:
                log.error("a kept bundle cannot serve, and is passed over", cause=str(error))
        return [], self._shipped

    def _restore(self, folder: Path) -> None:
        try:
            index = json.loads((folder / _INDEX).read_bytes())
            if index["format"] > FORMAT_VERSION:
                raise UserError(f"{folder / _INDEX} has format {index['format']}, which needs a newer satfolio")
            self._file_digest, self._later = index["file"], [ServedBundle(**entry) for entry in index["bundles"]]
        except (ValueError, LookupError, TypeError) as error:
            raise UserError(f"{folder / _INDEX} is damaged ({error!r}); remove it to start afresh") from None
        self._kept = {entry.digest: folder / f"{entry.digest}.bundle" for entry in self._later}
