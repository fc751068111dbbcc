"""The worked example of docs/simulators.md, on the real simulator."""

import math
import os
import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "amplifier"


@pytest.mark.skipif(not (shutil.which("ngspice") or "CI" in os.environ), reason="needs ngspice")
def test_the_amplifier_meets_its_specification_with_little_power(project):
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("problem.c*"))
    project.run()
    rows = project.read_rows()
    best = min((row for row in rows if row["status"] == "ok"), key=lambda row: float(row["value"]))
    assert float(best["gain_db"]) >= 26 and float(best["bandwidth_mhz"]) >= 2
    assert float(best["value"]) < float(rows[0]["value"]) / 3
    # By hand: the emitter resistor bounds the gain, and the 5 pF load bounds the bandwidth.
    collector_ohm = float(best["collector_ohm"])
    assert collector_ohm / float(best["emitter_ohm"]) > 10 ** (26 / 20)
    assert 1 / (2 * math.pi * collector_ohm * 5e-12) > 2e6
    netlist = Path(best["message"].removeprefix("in "), "amplifier.cir").read_text()
    assert f"RE emitter 0 {best['emitter_ohm']}\n" in netlist
