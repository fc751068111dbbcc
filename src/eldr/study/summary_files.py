"""An experiment's summaries on disk, with a provenance file that holds their checksums."""

import gzip
import json
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from eldr.io.atomic import write_atomically
from eldr.io.text import read_text
from eldr.study.fingerprint import compute_digest


class SummaryFiles(NamedTuple):
    """The text of each summary by file name, and the content of the provenance file."""

    texts: Mapping[str, str]
    provenance: Mapping[str, Any]

    def write(self, directory: Path, provenance_name: str) -> None:
        """Write the summaries and then the provenance, so that an interruption is detectable."""
        for name, text in self.texts.items():
            content = (
                gzip.compress(text.encode(), mtime=0) if name.endswith(".gz") else text.encode()
            )
            write_atomically(directory / name, content)
        checksums = {name: compute_digest(text) for name, text in self.texts.items()}
        text = json.dumps({**self.provenance, "checksums": checksums}, indent=2)
        write_atomically(directory / provenance_name, f"{text}\n".encode())

    @classmethod
    def read(cls, directory: Path, provenance_name: str, names: Iterable[str]) -> Self:
        """Read the files that the provenance lists, or `names` if it has no checksums.

        Raises
        ------
        ValueError
            If a file is missing or damaged, or differs from its checksum.
        """
        try:
            provenance = json.loads(read_text(directory / provenance_name))
            checksums = provenance.get("checksums", {})
            texts = {name: _read_summary(directory / name) for name in checksums or names}
        except (OSError, EOFError, zlib.error, json.JSONDecodeError) as error:
            raise ValueError(f"{directory} cannot be read ({error})") from None
        for name, checksum in checksums.items():
            if compute_digest(texts[name]) != checksum:
                raise ValueError(f"{directory / name} does not match {provenance_name}")
        return cls(texts, provenance)


def _read_summary(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else read_text(path)
