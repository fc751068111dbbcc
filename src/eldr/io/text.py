"""Strict decoding of the text files that users supply."""

import codecs
from pathlib import Path


def read_text(path: Path, max_bytes: int | None = None) -> str:
    """Return the text of `path`, as `decode_text` does, unless it is larger than `max_bytes`."""
    if max_bytes is not None and path.stat().st_size > max_bytes:
        raise ValueError(f"{path} is larger than the limit of {max_bytes / 10**6:g} MB")
    return decode_text(path.read_bytes(), path)


def decode_text(content: bytes, path: Path, is_complete: bool = True) -> str:
    """Decode UTF-8, with or without a byte order mark, and translate line ends to newlines.

    Unless `is_complete`, a character that is cut off at the end is dropped.

    Raises
    ------
    ValueError
        If `content` is not UTF-8. The message names `path` and the line.
    """
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(content, final=is_complete)
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line_number}: the file is not UTF-8 text; save it as UTF-8"
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
