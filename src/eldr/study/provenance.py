"""What a result was made with. It is published, so it holds no host name and no absolute path."""

import functools
import platform
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from threadpoolctl import threadpool_info

from eldr.study import fingerprint
from eldr.study.store import Record

PACKAGE_DIRECTORY = Path(__file__).parents[1]


class Origin(NamedTuple):
    """When and with what a group of results was made."""

    setups: Mapping[str, Record]
    """Each distinct `made_with`, with its required packages, by its digest."""
    counts: Mapping[str, int]
    """The number of results of each setup."""
    cpu_seconds: float
    first_finished: str
    last_finished: str


def _run_git(directory: Path, *arguments: str | Path) -> str | None:
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
    try:
        process = subprocess.run(command, cwd=directory, capture_output=True, check=True)
    except OSError, subprocess.CalledProcessError:  # no git, or not a repository
        return None
    return process.stdout.decode(errors="replace").strip()


def _describe_checkout(directory: Path, paths: Sequence[Path]) -> dict[str, Any]:
    """Return the commit at `directory`, and whether any of `paths` differs from it."""
    root = _run_git(directory, "rev-parse", "--show-toplevel")
    # An installed copy may lie inside the user's repository, whose commits say nothing of it.
    if root is None or fingerprint.is_installed(directory):
        return {"commit": None, "uncommitted_changes": None}
    inside = [path for path in paths if path.is_relative_to(root)]
    changes = _run_git(directory, "status", "--porcelain", "--", *inside)
    is_tracked = _run_git(directory, "ls-files", "--error-unmatch", "--", *inside) is not None
    return {
        "commit": _run_git(directory, "log", "-1", "--format=%H"),
        "uncommitted_changes": bool(changes) or not is_tracked,
    }


@functools.cache
def describe_package() -> dict[str, Any]:
    """Return eldr's commit, and whether its source has uncommitted changes."""
    directory = PACKAGE_DIRECTORY.resolve()
    return _describe_checkout(directory, [directory])


@functools.cache
def describe_plugin(module: ModuleType) -> dict[str, Any]:
    """Return a plug-in's commit, whether it or its imports have uncommitted changes, and digest."""
    sources = fingerprint.find_sources(module)
    paths = [source.path.resolve() for name, source in sources.items() if name[:5] != "eldr."]
    return {
        **_describe_checkout(paths[0].parent, paths),
        "code": fingerprint.compute_code_digest(module),
    }


def _get_processor_name() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def _list_blas_libraries() -> list[str]:
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    keys = ("internal_api", "version", "architecture")
    return sorted({" ".join(str(pool.get(key)) for key in keys) for pool in pools})


@functools.cache
def describe_platform() -> dict[str, Any]:
    """Return versions and hardware. Call it after a computation, which loads the BLAS libraries."""
    return {
        "python": platform.python_version(),
        "packages": {name: version(name) for name in ("numpy", "scipy", "numba", "optproblems")},
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _get_processor_name(),
        "blas": _list_blas_libraries(),
    }


def get_origin(record: Record) -> Origin:
    """Return the origin of one stored result."""
    setup = {**record["made_with"], "requires": record["requires"]}
    key = fingerprint.compute_digest(setup)[:8]
    finished = record["finished"]
    return Origin({key: setup}, {key: 1}, record["cpu_seconds"], finished, finished)


def merge_origins(origins: Iterable[Origin]) -> Origin:
    """Return the origin of the union of several groups of results."""
    origins = list(origins)
    counts: Counter[str] = Counter()
    for origin in origins:
        counts.update(origin.counts)
    return Origin(
        {key: setup for origin in origins for key, setup in origin.setups.items()},
        dict(counts.most_common()),
        sum(origin.cpu_seconds for origin in origins),
        min(origin.first_finished for origin in origins),
        max(origin.last_finished for origin in origins),
    )


def summarise_origin(origin: Origin) -> dict[str, Any]:
    """Return the totals, and each distinct setup with the number of results that it made."""
    setups = origin.setups.values()
    return {
        "runs": sum(origin.counts.values()),
        "cpu_hours": round(origin.cpu_seconds / 3600, 4),
        "first_finished": origin.first_finished,
        "last_finished": origin.last_finished,
        "required_packages": {k: v for setup in setups for k, v in setup["requires"].items()},
        "made_with": [
            {"id": key, "runs": count, **origin.setups[key]} for key, count in origin.counts.items()
        ],
    }
