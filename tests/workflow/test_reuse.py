"""A clone has summaries but no store: which rows it may reuse, and how they are labelled."""

import json
import shutil

import pytest

BASELINE = {"method": "probe.py", "label": "added", "settings": {"pause": 0.001}}


@pytest.fixture
def clone(project):
    """Summaries of `probe` and `random`, with trajectories, and nothing that git ignores."""
    project.config |= {"algorithms": ["probe.py", "random"], "analyses": ["ecdf"]}
    project.write_summaries()
    project.remove_ignored_files()
    project.write_file("started.txt", "")
    return project


def get_statuses(project):
    return {row["algorithm"]: row["status"] for row in project.read_rows("sources.csv")}


def read_provenance(project):
    return json.loads((project.results / "provenance.json").read_text())


def read_row_files(project):
    names = ("final_values.csv", "curves.csv", "trajectories.csv.gz")
    return [(project.results / name).read_bytes() for name in names]


def remove_fingerprints(project):
    """Make the summaries those of a release that recorded no fingerprints."""
    provenance = read_provenance(project)
    del provenance["checksums"]
    provenance["made_with"] = [{"runs": 6, "commit": "released"}]
    (project.results / "provenance.json").write_text(json.dumps(provenance))
    (project.results / "sources.csv").unlink()
    project.config["analyses"] = []


def test_an_added_baseline_runs_alone_and_gives_the_rows_of_a_full_run(clone):
    clone.config["algorithms"].insert(0, BASELINE)
    assert "6 runs are taken from existing summaries" in clone.write_summaries()
    assert get_statuses(clone) == {"added": "computed", "probe": "copied", "random": "copied"}
    assert read_provenance(clone)["runs_by_status"]["probe"] == {"copied": 3}
    assert (len(clone.list_stored_files()), read_provenance(clone)["runs"]) == (3, 9)
    merged = read_row_files(clone)

    clone.write_summaries()
    assert clone.count_started_runs() == 3
    clone.config["reuse"] = "never"
    clone.write_summaries()
    assert set(get_statuses(clone).values()) == {"computed"}
    assert (read_row_files(clone), clone.count_started_runs()) == (merged, 6)


def test_rows_of_edited_code_are_computed_again(clone):
    clone.write_file("probe_constants.py", "SCALE = 0.5\n")
    clone.config |= {"algorithms": [*clone.config["algorithms"], BASELINE], "reuse": "any"}
    clone.write_summaries()
    assert get_statuses(clone) == {"probe": "computed", "random": "copied", "added": "computed"}


def test_summaries_that_were_edited_are_not_reused(clone):
    path = clone.results / "final_values.csv"
    path.write_text(path.read_text().replace("random,ellipsoid,2,1,", "random,ellipsoid,2,1,1"))
    clone.config["algorithms"].append(BASELINE)
    assert "final_values.csv does not match provenance.json" in clone.write_summaries()
    assert set(get_statuses(clone).values()) == {"computed"}


def test_rows_of_unknown_code_are_kept_only_on_request_and_never_become_current(clone):
    remove_fingerprints(clone)
    clone.config |= {"algorithms": ["random", BASELINE], "reuse": "any"}
    assert "3 runs are taken from summaries of OTHER code" in clone.write_summaries()
    provenance = read_provenance(clone)
    assert provenance["outdated_algorithms"] == ["random"]
    commits = {f"{setup['id']}:3": setup["commit"] for setup in provenance["made_with"]}
    assert commits[clone.read_rows("sources.csv")[0]["made_with"]] == "released"

    del clone.config["reuse"]
    assert "3 runs are computed again" in clone.write_summaries()
    assert read_provenance(clone)["outdated_algorithms"] == []


def test_rows_of_another_budget_are_never_kept(clone):
    remove_fingerprints(clone)
    clone.config |= {"algorithms": ["random"], "reuse": "any", "budget": 21}
    clone.write_summaries()
    assert get_statuses(clone) == {"random": "computed"}


def test_another_study_takes_rows_by_fingerprint_under_its_own_labels(clone):
    expected = [row["best"] for row in clone.read_rows()[3:]]
    shutil.move(clone.results, clone.directory / "published")
    clone.config |= {"name": "mine", "reuse_from": ["published"]}
    clone.config["algorithms"] = [{"method": "random", "label": "Uniform"}]
    clone.write_summaries()
    assert [(row["algorithm"], row["best"]) for row in clone.read_rows()] == [
        ("Uniform", value) for value in expected
    ]
    assert clone.list_stored_files() == {}
