"""`python -m eldr.study.analysis CONFIG_JSON KIND STAMP` writes one kind of a study's outputs.

KIND is `tables`, `figures`, `export` or `notebook`; the last also takes the notebook to execute.
"""

import importlib
import sys
from pathlib import Path

from eldr.io.atomic import write_atomically
from eldr.study import config
from eldr.study.analysis.summary_files import StaleSummaryError


def main(config_json: str, kind: str, stamp_name: str, *arguments: str) -> None:
    study, stamp = config.from_json(config_json), Path(stamp_name)
    for old_stamp in stamp.parent.glob(f"{kind}-*"):
        old_stamp.unlink()
    try:
        importlib.import_module(f"eldr.study.analysis.{kind}").write_outputs(study, *arguments)
    except StaleSummaryError as error:
        sys.exit(str(error))
    write_atomically(stamp, b"")


if __name__ == "__main__":
    main(*sys.argv[1:])
