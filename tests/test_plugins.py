import sys

import pytest

from eldr.plugins import load_plugin


@pytest.fixture(autouse=True)
def restore_imports(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(tmp_path)
    yield
    for name in ("sibling", "sibling.inner", "first_only", "second_only"):
        sys.modules.pop(name, None)


def write_files(directory, files):
    """Write `files` and return the path of `method.py`."""
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return str(directory / "method.py")


@pytest.mark.parametrize(
    ("source", "sibling"),
    [
        ("import sibling", "sibling.py"),
        ("def run():\n    from sibling import VALUE", "sibling.py"),
        ("import sibling", "sibling/__init__.py"),
        ("from sibling import inner", "sibling/inner.py"),
        ("import {name}_only", "sibling.py"),
    ],
)
def test_two_siblings_of_one_name_are_refused(tmp_path, source, sibling):
    first, second = (
        write_files(
            tmp_path / name,
            {
                "method.py": source.format(name=name),
                f"{name}_only.py": "import sibling",
                sibling: f"VALUE = {name!r}",
            },
        )
        for name in ("first", "second")
    )
    load_plugin(first)
    with pytest.raises(ValueError, match=rf"both .*second/{sibling} and .*first/{sibling}"):
        load_plugin(second)


def test_a_module_in_the_working_directory_does_not_replace_a_sibling(tmp_path):
    (tmp_path / "sibling.py").touch()
    plugin = write_files(tmp_path / "first", {"method.py": "import sibling", "sibling.py": ""})
    with pytest.raises(ValueError, match="rename one of them"):
        load_plugin(plugin)


def test_unused_duplicates_and_library_names_are_accepted(tmp_path):
    for name in ("first", "second"):
        files = {"sibling.py": "", "json.py": "", "yaml.py": "", f"{name}_only.py": f"X = {name!r}"}
        files["method.py"] = f"import json, yaml\nfrom {name}_only import X"
        module = load_plugin(write_files(tmp_path / name, files))
        assert (module.X, module.json.loads("1"), module.yaml.safe_load("2")) == (name, 1, 2)
