import zipfile

import iohinspector
import numpy as np

from eldr.study.analysis import export, plan


def compute_errors(label, case, number):
    errors = len(label) * number / np.arange(1.0, case.budget + 1) ** 4
    if case.problem == "constrained":
        errors[: 3 if number > 1 else None] = np.inf
    return errors


def test_iohinspector_loads_every_run(make_summaries, problem_files):
    study = make_summaries(
        compute_errors,
        algorithms=["eldr-saho", {"method": "saho", "label": "a/b 'c'", "dims": [3], "runs": 2}],
        problems=["bbob-f7", "cec2005-f10", problem_files["constrained"]],
        dims=[2, 3],
        runs=3,
        instances=[4, 9],
        analyses=["iohprofiler"],
    )
    export.write_outputs(study)
    with zipfile.ZipFile(plan.get_export_file(study)) as archive:
        archive.extractall("export")
    manager = iohinspector.DataManager()
    manager.add_folder("export")
    assert len(manager.overview) == 3 * (2 * 3 + 2)
    data = manager.load(monotonic=False, include_meta_data=True).to_pandas()
    cases = {(case.problem, case.dim): case for case in study.cases}
    keys = ["algorithm_info", "function_name", "dimension", "run_id"]
    assert data.groupby(keys).ngroups == len(manager.overview)
    for (label, problem, dim, number), rows in data.groupby(keys):
        case = cases[problem, dim]
        expected = compute_errors(label, case, number)[rows.evaluations.to_numpy(int) - 1]
        np.testing.assert_allclose(rows.raw_y, np.nan_to_num(expected), rtol=1e-3)
        assert (rows.evaluations.max(), rows.instance.max()) == (case.budget, [4, 9, 4][number - 1])
    assert set(data.function_id[data.function_name == "bbob-f7"]) == {7}
