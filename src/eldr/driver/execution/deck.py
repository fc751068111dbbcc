"""What one call of a program is given: its command line and its input files."""

import functools
import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from eldr.driver.execution.placeholders import (
    Placeholder,
    defines_name,
    fill_placeholders,
    find_mistyped_placeholders,
    find_placeholders,
)
from eldr.driver.execution.program import Program
from eldr.driver.execution.supporting_files import SupportingFiles, read_verbatim
from eldr.io.tables import format_csv, normalize_name
from eldr.plugins import create_unknown_name_error
from eldr.space import Space

STDOUT, STDERR, _DEFAULT_INPUT = "stdout.txt", "stderr.txt", "input.txt"


class Deck:
    """A program's command, templates and supporting files, read once and validated.

    Raises
    ------
    ValueError
        If a file or the program is missing, or two files of a call would have one name.
    """

    def __init__(self, program: Program, calls_directory: Path) -> None:
        self._program = program
        self.input = program.input or (
            program.template.name if program.template else _DEFAULT_INPUT
        )
        self.output = program.output or STDOUT
        self._paths = {"input": self.input, "output": self.output, "here": program.base_directory}
        self._sources = {os.path.normpath(name): path for name, path in program.templates.items()}
        if program.template and os.path.normpath(self.input) in self._sources:
            raise ValueError(f"template and templates both give the file {self.input}")
        if program.template:
            self._sources[os.path.normpath(self.input)] = program.template
        self._validate_names()
        self._templates = {name: _read_template(path) for name, path in self._sources.items()}
        self.files = files = SupportingFiles(program.base_directory, calls_directory)
        files.reserve(self.input, self.output, STDOUT, STDERR, *self._templates)
        for key, patterns in (("copy", program.copy), ("link", program.link)):
            for pattern in patterns:
                files.add_pattern(key, pattern)
        self._words = [files.resolve_argument(w, i == 0) for i, w in enumerate(program.command)]
        for name, text in self._templates.items():
            files.add_references(name, self._sources[name], text)

    def compute_digest(self) -> str:
        """Hash what decides the values, apart from the project's location."""
        program = self._program
        words = [w.replace(f"{program.base_directory}/", "{here}/") for w in program.command]
        texts = sorted(self._templates.items()), sorted(program.patterns.items())
        parts = [words, self.input, self.output, texts, self.files.tracker.list_hashes()]
        return hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()

    def validate(self, space: Space) -> None:
        """Raise ValueError for a mistyped placeholder, an unused variable or a missing program."""
        names = [*space.names, *self._paths]
        for word in self._program.command:
            for match in find_mistyped_placeholders(word, names):
                raise create_unknown_name_error("placeholder in the command:", match[2], names)
        for name, text in self._templates.items():
            for match in find_mistyped_placeholders(text, names, functools.cache(self._is_defined)):
                line_number = text.count("\n", 0, match.start()) + 1
                error = create_unknown_name_error("placeholder", match[0], names)
                raise ValueError(
                    f"{self._sources[name]}, line {line_number}: {error}. If the braces belong to "
                    f"the file, write {{{match[0]}}}"
                )
        for placeholder in self.list_placeholders(list(self._paths)):
            if placeholder.format_spec and placeholder not in self.list_placeholders(space.names):
                raise ValueError(f"{placeholder.text}: only a variable takes a format specifier")
        used = {placeholder.key for placeholder in self.list_placeholders(space.names)}
        for name, is_free in zip(space.names, space.free, strict=True):
            if is_free and self._uses_only_templates and normalize_name(name) not in used:
                raise ValueError(f"neither the template nor the command holds {{{name}}}")
        self._validate_program(space)

    def list_placeholders(self, names: list[str]) -> list[Placeholder]:
        """Return the placeholders of `names` in the command and the templates."""
        texts = [*self._program.command, *self._templates.values()]
        return [placeholder for text in texts for placeholder in find_placeholders(text, names)]

    def write(self, directory: Path, values: Mapping[str, Any]) -> list[str]:
        """Fill a call's directory, and return the call's command line."""
        self.files.populate(directory)
        replacements = self._paths | dict(values)
        texts = {os.path.normpath(self.input): _format_input(self.input, values)}
        texts |= {name: fill_placeholders(t, replacements) for name, t in self._templates.items()}
        for name, text in texts.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(text.encode(errors="surrogateescape"))
            if name in self._sources and os.access(self._sources[name], os.X_OK):
                (directory / name).chmod((directory / name).stat().st_mode | 0o100)
        words = [fill_placeholders(word, replacements) for word in self._words]
        takes_file = self._program.input or self._templates or self.input in self._words
        if takes_file or self.list_placeholders(["input", *values]):
            return words
        return [*words, *map(str, values.values())]

    @property
    def _uses_only_templates(self) -> bool:
        """Whether the program gets no generated file of all the values."""
        if os.path.normpath(self.input) in self._templates:
            return True
        names_input = self._program.input or self.list_placeholders(["input"])
        return bool(self._templates) and not (names_input or self.input in self._words)

    def _is_defined(self, name: str) -> bool:
        texts = (*self._templates.values(), *self.files.read_decks())
        return any(defines_name(text, name) for text in texts)

    def _validate_names(self) -> None:
        for name in (self.input, self.output, *self._sources):
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise ValueError(f"{name!r} must be a name within the call's own directory")
        for name in (self.input, *self._sources):
            if os.path.normpath(name) in (os.path.normpath(self.output), STDOUT, STDERR):
                raise ValueError(f"the input cannot be called {name!r}: an output is")

    def _validate_program(self, space: Space) -> None:
        if find_placeholders(self._words[0], space.names):
            return
        program = fill_placeholders(self._words[0], self._paths)
        if os.sep in program:
            source = self._sources.get(os.path.normpath(program))
            program = str(source.absolute() if source else self._program.base_directory / program)
            if os.path.isfile(program) and not os.access(program, os.X_OK):
                raise ValueError(
                    f"{program} is not executable; chmod +x it, or name its interpreter"
                )
        if not shutil.which(program):
            raise ValueError(f"cannot find the program {program!r}")


def _read_template(path: Path) -> str:
    if not path.is_file():
        raise ValueError(f"there is no template {path}")
    return read_verbatim(path)


def _format_input(file_name: str, values: Mapping[str, Any]) -> str:
    suffix = PurePath(file_name).suffix.lower()
    if suffix == ".json":
        return json.dumps(values, default=str) + "\n"
    if suffix == ".csv":
        return format_csv([values, map(str, values.values())])
    return "".join(f"{name} {value}\n" for name, value in values.items())
