import sys

import pytest

from eldr.study import config
from eldr.study.runs import plan
from eldr.study.schedule import Schedule
from eldr.study.validation import ConfigError, validate_config

SMALL = {"name": "mine", "algorithms": ["saho"], "problems": ["ackley"], "dims": [10], "runs": 3}
STARTER = """
from dataclasses import dataclass

@dataclass(frozen=True)
class Settings:
    start: str = "centre"
    step: float = 0.1

def run(evaluate, bounds, rng, settings):
    evaluate(rng.uniform(*bounds.T))
"""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rnus": 3}, "unknown key 'rnus'; choose from: name, algorithms"),
        ({"runs": 0}, "key runs: 0 is less than"),
        ({"runs": 2.5}, "key runs: 2.5 is not of type 'integer'"),
        ({"name": "../paper"}, "key name: '../paper' is not a name of lower-case"),
        ({"algorithms": ["sahoo"]}, "unknown algorithm 'sahoo'; choose from: .*saho"),
        ({"algorithms": ["gone.py"]}, "no file 'gone.py'"),
        ({"algorithms": ["saho", "SAHO"]}, "saho appears 2 times"),
        ({"algorithms": [{"method": "saho", "lable": "x"}]}, r"algorithms\[0\]: .*'lable'.*label"),
        ({"algorithms": [{"method": "saho", "label": "=1+1"}]}, "begins with a letter"),
        ({"algorithms": [{"method": "saho", "settings": {"f": 1}}]}, "unknown setting 'f'.* F"),
        ({"algorithms": [{"method": "saho", "settings": {"Cr": 2}}]}, r"\(saho\): .*Cr"),
        ({"algorithms": [{"method": "saho", "ranks_only": True}]}, "not support ranks_only"),
        ({"problems": ["akley"]}, "key problems: unknown problem 'akley'; choose from: .*ackley"),
        ({"problems": ["cec2005-f10"], "dims": [101]}, "key problems: .*at most 100"),
        ({"curve_dim": 100}, "key curve_dim: .*choose from: 10"),
    ],
)
def test_an_error_is_named_with_its_key_and_the_choices(root, change, message):
    with pytest.raises(ConfigError, match=message):
        validate_config(SMALL | change, root.joinpath)


def test_a_missing_optional_baseline_names_its_extra(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "cma", None)
    for name in [name for name in sys.modules if name.startswith("eldr.") and "cma" in name]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(ConfigError, match=r"pip install .*\[cma\]"):
        validate_config(SMALL | {"algorithms": ["cma-es"]}, root.joinpath)


def test_numbers_that_arrive_as_text_are_numbers(root):
    entry = {"method": "saho", "label": "2023", "settings": {"F": "5e-1"}}
    study = validate_config(
        SMALL | {"dims": ["20"], "pack": "true", "algorithms": [entry]}, root.joinpath
    )
    assert (study.cases[0].budget, study.raw["pack"]) == (220, True)
    assert study.algorithms == [config.Algorithm("2023", "saho", {"F": 0.5})]


@pytest.mark.parametrize(
    "change",
    [
        {"runs": 2},
        {"dims": [10, 100]},
        {"budget": 50},
        {"control": "saho"},
        {"algorithms": ["eldr-saho", "saho"]},
    ],
)
def test_less_than_the_paper_may_not_bear_its_name(root, paper, change):
    with pytest.raises(ConfigError, match="would overwrite results/paper"):
        validate_config(paper | change, root.joinpath)


def test_the_papers_own_file_may_grow_but_not_shrink(root, paper, tmp_path):
    def validate_edited(**change):
        (tmp_path / "config" / "config.yaml").write_text(config.to_json(paper | change))
        return validate_config(paper | change, tmp_path.joinpath)

    (tmp_path / "config").mkdir()
    (tmp_path / "workflow").symlink_to(root / "workflow")
    baseline = str(root / "examples" / "one_plus_one.py")
    assert validate_edited(runs=25, algorithms=[*paper["algorithms"], baseline]).name == "paper"
    with pytest.raises(ConfigError, match="lacks ca-llso"):
        validate_edited(algorithms=paper["algorithms"][:-1])


def test_a_study_file_inherits_nothing_from_the_paper(project):
    del project.config["name"]
    assert "'name' is a required property" in project.run_snakemake(succeeds=False)
    assert not (project.directory / "results").exists()


@pytest.mark.parametrize("name", ["quick", "smoke", "shifted", "sensitivity", "field"])
def test_each_shipped_study_is_valid_and_has_its_own_directories(root, name):
    raw = config.load(root / "config" / f"{name}.yaml").raw
    study = validate_config(
        {**raw, "redraw": name == "field"}, root.joinpath
    )  # its baselines are optional
    assert {study.results.as_posix(), study.figures.parent.as_posix()} == {f"results/{name}"}


@pytest.mark.parametrize(("name", "shared"), [("shifted", 600), ("sensitivity", 80)])
def test_the_side_studies_share_their_reference_runs_with_the_paper(root, name, shared):
    paper, side = (
        {run.fingerprint for run in plan.plan_runs(config.load(root / "config" / f"{file}.yaml"))}
        for file in ("config", name)
    )
    assert len(paper & side) == shared


def test_the_chosen_models_reach_eldr_saho(root, paper):
    paper["accuracy"]["chosen"]["gaussian"]["log2_C"] = 5
    study = config.from_json(config.to_json(paper))
    assert plan.plan_cells(study)[0].algorithm.settings == {"gaussian_C": 32}


@pytest.mark.parametrize(("keys", "start"), [({}, "random"), ({"start": "centre"}, "centre")])
def test_a_method_starts_at_the_centre_only_if_the_study_says_so(root, tmp_path, keys, start):
    plugin = tmp_path / "starter.py"
    plugin.write_text(STARTER)
    study = validate_config(SMALL | {"algorithms": [str(plugin)]} | keys, root.joinpath)
    assert plan.plan_runs(study)[0].algorithm.settings.get("start", "centre") == start


def test_the_paper_fits_into_a_few_hundred_packs_that_grow_on_a_retry(create_study, paper):
    schedule = Schedule(create_study(**paper))
    outputs, runs = schedule.plan_runs(pack_by_default=True), schedule.runs
    packed = [run for output in outputs for run in schedule.jobs[output].tasks]
    assert len({run.fingerprint for run in runs}) == 4800
    assert sorted(run.name for run in packed) == sorted(run.name for run in runs)
    assert len(outputs) <= 300
    for get_limit in (schedule.get_minutes, schedule.get_megabytes):
        assert all(get_limit(output, 2) > get_limit(output, 1) for output in outputs)


def test_an_unknown_control_stops_the_workflow_before_any_job(project):
    project.config["control"] = "lark"
    output = project.run_snakemake(succeeds=False)
    assert "control: unknown algorithm 'lark'; choose from: probe" in output
    assert project.count_started_runs() == 0
