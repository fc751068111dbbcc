import os
import subprocess
import sys

import pytest

HEADER = "from eldr.numerics.jit import jit\n"
OUTER = f"""{HEADER}import constants
from inner import get_base
@jit
def compute(x): return get_base() + constants.OFFSET + x
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "outer.py").write_text(OUTER)
    write_sources(tmp_path, base=1, offset=10)
    return tmp_path


def write_sources(directory, base, offset, comment=""):
    """Write the imported modules, always with the same time stamp."""
    inner = f"{comment}\n{HEADER}@jit\ndef get_base(): return {base}"
    for name, text in {"inner.py": inner, "constants.py": f"OFFSET = {offset}"}.items():
        (directory / name).write_text(text)
        os.utime(directory / name, (0, 0))


def start_process(directory, argument="0", **variables):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", f"import outer; print(outer.compute({argument}))"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=directory, env=environment | variables, text=True, **pipes)


def run_process(directory, argument="0", **variables):
    """Return the printed value and the number of compilation notices."""
    output, errors = start_process(directory, argument, **variables).communicate()
    assert output, errors
    return output.strip(), errors.count("compiling")


@pytest.mark.parametrize("has_cache_directory", [False, True])
def test_only_an_edit_to_a_dependency_recompiles(project, has_cache_directory):
    variables = {"NUMBA_CACHE_DIR": str(project / "cache")} if has_cache_directory else {}
    assert run_process(project, **variables) == ("11", 1)
    assert (project / "cache").exists() == has_cache_directory
    write_sources(project, base=1, offset=10, comment="UNRELATED = 5")
    assert run_process(project, **variables) == ("11", 0)
    write_sources(project, base=2, offset=10)
    assert run_process(project, **variables) == ("12", 1)
    write_sources(project, base=2, offset=20)
    assert run_process(project, **variables) == ("22", 1)


def test_a_read_only_install_uses_the_user_cache_or_none(project):
    # Regular files in place of the directories also stop root from writing.
    (project / "__pycache__").touch()
    assert run_process(project, XDG_CACHE_HOME=str(project / "outer.py")) == ("11", 1)
    results = [run_process(project, XDG_CACHE_HOME=str(project / "user")) for _ in range(2)]
    assert results == [("11", 1), ("11", 0)]


def test_concurrent_processes_fill_a_cold_cache_with_different_signatures(project):
    expected = {"1": "12", "0.5": "11.5", "1j": "(11+1j)"}
    processes = [start_process(project, argument) for argument in expected]
    assert [process.communicate()[0].strip() for process in processes] == [*expected.values()]
    for argument, value in expected.items():
        assert run_process(project, argument) == (value, 0)


def test_a_truncated_file_is_compiled_again(project):
    run_process(project)
    for path in project.glob("__pycache__/*.kernel"):
        path.write_bytes(path.read_bytes()[:100])
    assert run_process(project) == ("11", 1)
