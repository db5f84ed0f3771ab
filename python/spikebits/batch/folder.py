"""The output folder, where a run replaces only what the same run wrote."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..trials import Trials

MANIFEST = "manifest.json"
_FORMAT = {"format": "spikebits results", "format_version": 1}


def data_checksum(trials: Trials) -> str:
    """Return the SHA-256 of the data as read, which may have come from several files."""
    labels = None if trials.labels is None else trials.labels.tolist()
    description = [labels, trials.unit_ids.tolist(), trials.window]
    digest = hashlib.sha256(json.dumps(description, default=str).encode())
    for array in (trials.offsets, trials.observed, trials.times):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


@dataclass(frozen=True)
class OutputFolder:
    """Where one run writes.

    Attributes
    ----------
    path : Path
        Made, with its parents, when the files are written.
    run : dict
        Everything that determines the results. Runs are the same if this is.
    overwrite : bool
        Whether files that this run did not write may be replaced.
    source : Path or None
        The recording, which is never replaced.
    """

    path: Path
    run: Mapping[str, Any]
    overwrite: bool = False
    source: Path | None = None

    def check(self, names: Iterable[str]) -> None:
        """Raise unless files of these names can and may be written. Nothing is changed."""
        nearest = next(path for path in (self.path, *self.path.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise ValueError(f"{nearest} is not a folder; choose another --out")
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise ValueError(
                f"cannot write in {nearest}: {error.strerror}; choose another --out"
            ) from error

        present = [self.path / name for name in (*names, MANIFEST)]
        present = [file for file in present if file.is_symlink() or file.exists()]
        for file in present:
            if file.is_dir():
                raise ValueError(f"{file} is a folder; choose another --out")
            if self.source and file.exists() and file.samefile(self.source):
                raise ValueError(f"{file} is the recording itself; choose another --out")
        if present and not self.overwrite and (conflict := self._conflict(present)):
            raise ValueError(f"{conflict}; choose another --out, or pass --overwrite")

    def write(self, files: Mapping[str, bytes]) -> list[Path]:
        """Write the files and the manifest. Each appears whole or not at all."""
        # The folder may have changed during a long analysis.
        self.check(files)
        manifest = {
            **_FORMAT,
            "source": self.source and self.source.name,
            "run": _plain(self.run),
            "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        }
        # The manifest goes first, so that a run cut short still recognises its own files.
        contents = {MANIFEST: f"{json.dumps(manifest, indent=2)}\n".encode(), **files}
        drafts = {name: self.path / f".{name}.{uuid.uuid4().hex}.part" for name in contents}
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            for name, draft in drafts.items():
                with draft.open("xb") as stream:
                    stream.write(contents[name])
                    stream.flush()
                    os.fsync(stream.fileno())
            for name, draft in drafts.items():
                draft.replace(self.path / name)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
        return [self.path / name for name in (*files, MANIFEST)]

    def _conflict(self, present: list[Path]) -> str | None:
        manifest = self._read_manifest()
        if manifest is None:
            names = ", ".join(file.name for file in present)
            return f"{self.path} already holds {names}, not from this run"
        earlier, now = manifest["run"], _plain(self.run)
        if changed := [key for key in now | earlier if now.get(key) != earlier.get(key)]:
            return f"{self.path} holds the results of a different run (other {', '.join(changed)})"
        for file in present:
            if file.name != MANIFEST and _file_checksum(file) != manifest["sha256"].get(file.name):
                return f"{file} has been changed since it was written"
        return None

    def _read_manifest(self) -> dict[str, Any] | None:
        file = self.path / MANIFEST
        try:
            manifest = json.loads(file.read_bytes()) if file.is_file() else None
        except (OSError, ValueError):
            return None
        if not isinstance(manifest, dict) or any(manifest.get(k) != v for k, v in _FORMAT.items()):
            return None
        complete = all(isinstance(manifest.get(key), dict) for key in ("run", "sha256"))
        return manifest if complete else None


def _file_checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""


def _plain(run: Mapping[str, Any]) -> Any:
    """Return `run` as it reads back from JSON, which has no infinity: that becomes text."""
    return json.loads(json.dumps(run, default=str), parse_constant=str)
