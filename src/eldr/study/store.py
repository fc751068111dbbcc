"""Finished results, shared by all studies: one gzipped JSON file each, named by its fingerprint.

A result that depends on data files is named `<fingerprint>.<manifest>.json.gz`, where
`<manifest>.files.json` lists the plug-ins that read them and each file's digest.
"""

import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from eldr.io.atomic import write_atomically
from eldr.study.data_files import FileChecker
from eldr.study.fingerprint import compute_digest

FORMAT = 1
SUFFIX = ".json.gz"

type Record = dict[str, Any]


class UnreadableRunError(Exception):
    """A result's file is missing, damaged or another result's."""


def read_record(path: Path) -> Record:
    """Return the content of a result's file.

    Raises
    ------
    UnreadableRunError
        If the file is missing or damaged, or its name is not that of the result in it.
    ValueError
        If its format is newer than `FORMAT`.
    """
    try:
        record = json.loads(gzip.decompress(path.read_bytes()))
    except (FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error, ValueError) as error:
        raise UnreadableRunError(f"{path} is missing or damaged ({error})") from error
    if record["format"] > FORMAT:
        raise ValueError(f"{path} has format {record['format']}; it needs a newer eldr")
    if record["fingerprint"] != path.name.partition(".")[0]:
        raise UnreadableRunError(f"{path} holds another run")
    return record


class Store:
    """A view of a store's directory. It lists the directory and reads each data file once."""

    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory)
        self._checker = FileChecker()
        self._manifests: dict[str, Record] = {}

    @cached_property
    def _paths(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for path in sorted(self.directory.glob(f"*{SUFFIX}")):
            paths[path.name.partition(".")[0]].append(path)
        return paths

    def find_path(self, fingerprint: str, plugins: Sequence[str] = ()) -> Path | None:
        """Return the file of a result whose data files are unchanged, or None if there is none."""
        for path in self._paths.get(fingerprint, ()):
            manifest = self._read_manifest(path)
            if not manifest or (
                manifest["plugins"] == list(plugins)
                and not self._checker.find_changed(manifest["files"])
            ):
                return path
        return None

    def find_changed_files(self, fingerprint: str) -> list[str]:
        """Return the data files that differ from those of the latest version of a result."""
        paths = self._paths.get(fingerprint, ())
        latest = max(paths, key=lambda path: path.stat().st_mtime, default=None)
        manifest = self._read_manifest(latest) if latest else {}
        return self._checker.find_changed(manifest.get("files", {}))

    def save(
        self,
        fingerprint: str,
        record: Record,
        plugins: Sequence[str] = (),
        data_files: Mapping[str, str] | None = None,
    ) -> Path:
        """Write a result atomically, with the digests of its data files, and return its path."""
        stem = fingerprint
        if data_files:
            manifest = {"plugins": list(plugins), "files": data_files}
            key = compute_digest(manifest)
            write_atomically(self.directory / f"{key}.files.json", json.dumps(manifest).encode())
            stem = f"{fingerprint}.{key}"
        path = self.directory / f"{stem}{SUFFIX}"
        text = json.dumps({"format": FORMAT, "fingerprint": fingerprint, **record})
        write_atomically(path, gzip.compress(text.encode()))
        self._paths[fingerprint].append(path)
        return path

    def _read_manifest(self, path: Path) -> Record:
        """Return the manifest of a result's file; empty if it has no data files."""
        key = path.name.removesuffix(SUFFIX).partition(".")[2]
        if key and key not in self._manifests:
            try:
                manifest = json.loads((self.directory / f"{key}.files.json").read_bytes())
            except FileNotFoundError, ValueError:  # the result cannot be verified, so it is stale
                manifest = {"plugins": None}
            self._manifests[key] = manifest
        return self._manifests.get(key, {})
