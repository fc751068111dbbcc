"""The files beside a problem file that its command uses, and how each call gets them."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from eldr.driver.execution.file_tracker import Access, FileTracker

MAX_COPIED_BYTES = 64 * 2**20
"""The size above which a file that is named in the command or included by a deck is linked."""
_MAX_DECK_BYTES = 16 * 2**20
_IGNORED_NAMES = {"__pycache__", ".git", ".DS_Store"}
_SCRIPT_SUFFIXES = {
    *(".sh", ".bash", ".zsh", ".csh", ".awk", ".py", ".pyz", ".pl", ".rb", ".r", ".jl"),
    *(".m", ".js", ".mjs", ".lua", ".tcl", ".jar", ".wls", ".sce", ".sbatch", ".slurm"),
}
_INCLUDE = re.compile(r"(?im)^[ \t]*[.*#$/!\\]?(?:include|inc|lib)\b(?=(.*\n?.*))")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+([\w ,]+)")
_HERE = re.compile(r"(?i)\{\s*here\s*\}/([^\n\"'{}]+)")


class SupportingFiles:
    """The files to copy or link into each call's directory, and all those that are tracked."""

    def __init__(self, base_directory: Path, calls_directory: Path) -> None:
        self._base_directory, self._calls_directory = base_directory, calls_directory
        self._copies: dict[str, Path] = {}
        self._links: dict[str, Path] = {}
        self.tracker = FileTracker(base_directory, calls_directory)
        self._reserved: set[str] = set()

    def reserve(self, *names: str) -> None:
        """Declare files of a call's directory that no supporting file replaces."""
        self._reserved.update(map(os.path.normpath, names))

    def add_pattern(self, key: str, pattern: str) -> None:
        """Add what an entry of the problem file's `copy` or `link` matches."""
        path = self._base_directory / Path(pattern).expanduser()
        root = (
            Path(path.anchor) if Path(pattern).expanduser().is_absolute() else self._base_directory
        )
        matches = [path] if path.exists() else sorted(root.glob(str(path.relative_to(root))))
        if not (matches := [match for match in matches if not self.tracker.is_search_file(match)]):
            raise ValueError(f"{key}: there is no file {pattern!r} in {self._base_directory}")
        for source in (Path(os.path.normpath(match)) for match in matches):
            if self._calls_directory.resolve().is_relative_to(source.resolve()):
                raise ValueError(f"{key}: {pattern!r} contains the calls' own directory")
            is_inside = source.is_relative_to(self._base_directory)
            name = str(source.relative_to(self._base_directory)) if is_inside else source.name
            if key == "link" and (
                own := [n for n in self._reserved if Path(n).is_relative_to(name)]
            ):
                if source.is_file() and source != path:
                    continue
                raise ValueError(
                    f"link: each call writes its own {min(own)}, so use copy for {name}"
                )
            self._add(name, source, is_link=key == "link")

    def resolve_argument(self, word: str, is_program: bool) -> str:
        """Return a word of the command such that a call finds the file that it names, if any."""
        path = self._base_directory / word
        self._add_absolute_references(word, is_program)
        if os.path.normpath(word) in self._reserved or not os.path.isfile(path):
            return word
        if os.path.isabs(word):
            if path.is_relative_to(self._base_directory):
                self._add_absolute(word, is_program)
            elif path.suffix.lower() in _SCRIPT_SUFFIXES:
                self._add_script(path)
            return word
        if self._is_provided(word) and not is_program:
            return word
        if is_program or _is_script(path):
            self._add_script(path)
        elif os.sep in os.path.normpath(word):
            self.tracker.add(path, Access.SHARED)
        else:  # it may be a scratch file that a trial by hand left behind
            self._add_deck_file(os.path.normpath(word), path)
            return word
        return str(path)

    def add_references(self, name: str, source: Path, text: str) -> None:
        """Add the files that a deck includes or reaches through `{here}`."""
        for match in _INCLUDE.finditer(text):
            first_line, _, second_line = match[1].partition("\n")
            for token in _split_tokens(first_line if first_line.strip() else second_line):
                self._add_included(name, source, token)
        self._add_absolute_references(text, is_program=False)

    def read_decks(self) -> Iterator[str]:
        """Yield the text of each tracked file that is small enough to be a deck."""
        return map(_read_deck, self.tracker.paths)

    def populate(self, directory: Path) -> None:
        """Copy and link the files into a call's directory."""
        for name, source in self._copies.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, directory / name, dirs_exist_ok=True)
            else:
                shutil.copy2(source, directory / name)
        for name, source in self._links.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            if not (directory / name).exists():
                (directory / name).symlink_to(source)
        for name in self._reserved:
            (directory / name).unlink(missing_ok=True)

    def _add(self, name: str, source: Path, is_link: bool) -> None:
        if name in self._reserved:
            return
        if (previous := self._copies.get(name) or self._links.get(name)) and previous != source:
            raise ValueError(f"{previous} and {source} would both be {name} in a call's directory")
        (self._links if is_link else self._copies)[name] = source
        for path in _walk_files(source):
            if os.path.normpath(name / path.relative_to(source)) not in self._reserved:
                self.tracker.add(path, Access.SHARED if is_link else Access.COPIED)

    def _add_deck_file(self, name: str, source: Path) -> None:
        if not self._is_provided(name) and name not in self._reserved:
            self._add(name, source, is_link=source.stat().st_size > MAX_COPIED_BYTES)
            self.add_references(name, source, _read_deck(source))

    def _add_included(self, deck_name: str, deck: Path, token: str) -> None:
        """Simulators resolve an include from the including file or from the working directory."""
        if match := _HERE.fullmatch(token):
            token = str(self._base_directory / match[1])
        if os.path.isabs(token):
            if os.path.isfile(token):
                self.tracker.add(Path(token), Access.SHARED)
            return
        starts = (os.path.dirname(deck_name), deck.parent), ("", self._base_directory)
        for name_start, source_start in starts:
            name = os.path.normpath(os.path.join(name_start, token))
            if name.startswith(".."):
                path = Path(os.path.normpath(self._calls_directory / "0001" / name))
                if os.path.isfile(path):
                    return self.tracker.add(path, Access.SHARED)
            elif os.path.isfile(source_start / token):
                return self._add_deck_file(name, source_start / token)

    def _add_absolute_references(self, text: str, is_program: bool) -> None:
        for match in _HERE.finditer(text):
            # A space may end the path or be part of it.
            for name in {match[1], re.split(r"[\s,;)]", match[1])[0]}:
                self._add_absolute(name, is_program)

    def _add_absolute(self, name: str, is_program: bool) -> None:
        path = self._base_directory / name
        if os.path.isfile(path) and (is_program or _is_script(path)):
            self._add_script(path)
        else:
            self.tracker.add(path, Access.WRITABLE)

    def _add_script(self, path: Path) -> None:
        """Track a script and, for Python, the modules beside it that it imports."""
        if (path := Path(os.path.normpath(path))) in self.tracker.paths:
            return
        self.tracker.add(path, Access.SCRIPT)
        imports = _IMPORT.findall(_read_deck(path)) if path.suffix == ".py" else []
        for module in (
            path.with_name(f"{name}.py") for name in re.findall(r"\w+", " ".join(imports))
        ):
            if os.path.isfile(module):
                self._add_script(module)

    def _is_provided(self, name: str) -> bool:
        path = Path(os.path.normpath(name))
        return any(str(p) in self._copies or str(p) in self._links for p in (path, *path.parents))


def read_verbatim(path: Path) -> str:
    """Return text that encodes to the same bytes, whatever the file's encoding."""
    return path.read_bytes().decode(errors="surrogateescape")


def _read_deck(path: Path) -> str:
    is_small = os.path.isfile(path) and path.stat().st_size <= _MAX_DECK_BYTES
    return read_verbatim(path) if is_small else ""


def _split_tokens(line: str) -> list[str]:
    tokens = re.findall(r"""["'<]([^"'<>\0]+)["'>]|([^\s"'<>,;=()\0]+)""", line)
    return [quoted or bare for quoted, bare in tokens]


def _is_script(path: Path) -> bool:
    """Binaries count too. The mode does not decide: some file systems make all files executable."""
    if path.suffix.lower() in _SCRIPT_SUFFIXES:
        return True
    with path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe"))


def _walk_files(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        yield source
    for directory, subdirectories, names in os.walk(source, followlinks=True):
        subdirectories[:] = sorted(set(subdirectories) - _IGNORED_NAMES)
        yield from (Path(directory, name) for name in sorted(set(names) - _IGNORED_NAMES))
