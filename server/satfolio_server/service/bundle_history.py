"""The bundle that serves and those before it, kept across restarts. A failed change leaves everything as it was.

Every method blocks.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import structlog

from satfolio_client.results import ServedBundle
from satfolio_models.bundle import read_bundle_file
from satfolio_models.errors import DataError
from satfolio_models.files import replace_file
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.bundles import Checked, check_bundle, load_bundle
from satfolio_server.errors import StateError
from satfolio_server.service.bundle_index import FILE, PUSHED, SHIPPED, BundleIndex, open_index, write_index
from satfolio_server.service.state_folder import naming_disk_errors, private_part

_MOST_KEPT = 20

log = structlog.get_logger()


class BundleHistory:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = private_part(settings.state_dir, "bundles") if settings.state_dir else None
        self._shipped = load_bundle(None, settings)
        self._first = ServedBundle(self._shipped.bundle.digest, SHIPPED, time.time())
        self._index = open_index(self._folder) if self._folder else BundleIndex()
        self._kept: dict[str, Path | bytes] = {}
        """Each bundle of the stored index, by digest: its file in the state folder or, without one, its content."""
        if self._folder:
            self._kept = {entry.digest: _path(self._folder, entry.digest) for entry in self._index.entries}
        self._start()

    @property
    def entries(self) -> tuple[ServedBundle, ...]:
        return (*self._index.entries, self._first)

    def push(self, content: bytes) -> None:
        self._serve(check_bundle(content, "the bundle", self._settings), PUSHED)

    def reload_file(self) -> None:
        if not self._settings.bundle:
            raise StateError("there is no --bundle file to reload")
        self._serve(load_bundle(self._settings.bundle, self._settings), FILE)

    def roll_back(self) -> None:
        if not self._index.entries:
            raise StateError("the shipped bundle serves, and none served before it")
        self._change(*self._newest_usable(self._index.entries[1:], self._index.file_digest))

    def _start(self) -> None:
        """Choose the bundle to serve at startup.

        It is the one that served last, unless the `bundle` setting or the content of its file has changed since.
        """
        entries, file_digest = self._index.entries, self._index.file_digest
        if not self._settings.bundle and file_digest:
            self._change(*self._newest_usable([entry for entry in entries if entry.origin != FILE], None))
            return
        try:
            from_file = load_bundle(self._settings.bundle, self._settings) if self._settings.bundle else None
        except (DataError, OSError) as error:
            self._index, self.active = self._newest_usable(entries, file_digest)
            if not self._index.entries:
                raise
            log.error("the bundle file is refused, and the last bundle serves", cause=str(error))
            return
        self._index, self.active = self._newest_usable(entries, file_digest, from_file)
        if from_file and from_file.bundle.digest != file_digest:
            self._serve(from_file, FILE)
        elif from_file and from_file.bundle.digest in self._kept:
            self._keep(from_file)

    def _serve(self, checked: Checked, origin: str) -> None:
        digest, entries = checked.bundle.digest, self._index.entries
        if digest != self.active.bundle.digest:
            entries = (ServedBundle(digest, origin, time.time()), *entries)[:_MOST_KEPT]
        if entries:
            self._keep(checked)
        self._change(BundleIndex(entries, digest if origin == FILE else self._index.file_digest), checked)

    def _keep(self, checked: Checked) -> None:
        """Writes a copy only if the one in the state folder is missing or damaged."""
        digest = checked.bundle.digest
        if self._folder:
            with naming_disk_errors():
                if not (path := _path(self._folder, digest)).exists() or path.read_bytes() != checked.content:
                    replace_file(path, checked.content)
        self._kept[digest] = path if self._folder else checked.content

    def _change(self, index: BundleIndex, active: Checked) -> None:
        if self._folder:
            with naming_disk_errors():
                write_index(self._folder, index)
        self._index, self.active = index, active
        for digest in self._kept.keys() - {entry.digest for entry in index.entries}:
            if isinstance(dropped := self._kept.pop(digest), Path):
                dropped.unlink(missing_ok=True)

    def _newest_usable(
        self, entries: Sequence[ServedBundle], file_digest: str | None, loaded: Checked | None = None
    ) -> tuple[BundleIndex, Checked]:
        """Find the newest entry that still loads, or else the shipped bundle.

        Returns the history from that entry on, and its bundle, with a warning for each newer entry that was skipped.
        """
        active, warnings = self._shipped, []
        for entry in entries:
            try:
                active = loaded if loaded and loaded.bundle.digest == entry.digest else self._load(entry.digest)
                break
            except (DataError, OSError) as error:
                warnings.append(f"a newer bundle of the history cannot serve, and was passed over: {error}")
        usable = BundleIndex(tuple(entries[len(warnings) :]), file_digest)
        return usable, replace(active, warnings=(*active.warnings, *warnings))

    def _load(self, digest: str) -> Checked:
        kept = self._kept[digest]
        checked = check_bundle(read_bundle_file(kept) if isinstance(kept, Path) else kept, digest, self._settings)
        if checked.bundle.digest != digest:
            raise DataError(f"the file of {digest} holds another bundle")
        return checked


def _path(folder: Path, digest: str) -> Path:
    return folder / f"{digest}.bundle"
