"""Journals, DataFrames, arrays and other tools' exports as `initial`."""

import numpy as np
import pandas as pd
import pytest

import eldr
from eldr.protocols import Feature

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BOX = {"a": (0, 1), "b": (0, 1)}
TYPED = {"a": (0, 1), "material": eldr.Categorical(["steel", "brass"])}


@pytest.fixture
def import_results(create_plugin):
    """Return the result of `initial` alone. Without a model, it is the best observed mean."""
    method = create_plugin(propose=pytest.fail, SUPPORTS=frozenset(Feature))

    def import_initial(initial, bounds=BOX, **arguments):
        with eldr.Optimizer(bounds, 5, method=method, initial=initial, **arguments) as optimizer:
            return optimizer.result

    return import_initial


@pytest.fixture
def write_table(tmp_path):
    def write(text):
        (path := tmp_path / "old.csv").write_text(text)
        return path

    return write


@pytest.fixture
def constrained_result(journal):
    """The lowest two values violate an inequality and an equality."""
    arguments = {"constraints": ["stress", "gap"], "equality_tolerances": {"gap": 0.1}}
    with eldr.Optimizer(BOX, 5, outputs=["mass"], journal=journal, **arguments) as optimizer:
        for a, stress, gap in ((0.1, 1, 0), (0.2, -1, -5), (0.6, -1, 0.05)):
            optimizer.tell([a, 0.5], {"value": a, "stress": stress, "gap": gap, "mass": 10 * a})
        optimizer.tell([0.9, 0.5], np.nan, [3, 0])
        return optimizer.result


def test_a_journal_keeps_its_constraints_equalities_and_outputs(
    import_results, constrained_result, journal
):
    result = import_results(journal)
    columns = ["a", "b", "value", "stress", "gap", "mass", "status", "message"]
    expected = constrained_result.to_dataframe()[columns]
    pd.testing.assert_frame_equal(result.to_dataframe()[columns], expected)
    assert (result.fun, result.G[3].tolist()) == (0.6, [3, 0])


@pytest.mark.parametrize(
    ("arguments", "error_message"),
    [
        ({"constraints": 0}, "evaluation 1 violates 'stress'"),
        ({"constraints": ["stress"]}, "evaluation 2 violates 'gap'"),
        ({"constraints": ["stress", "gap"]}, "'gap' is an equality"),
        ({"constraints": 2}, "'gap' is an equality"),
        ({"constraints": ["strain"]}, "no column 'strain'"),
        ({"bounds": {"b": (0, 1)}}, "varies 'a'"),
    ],
)
def test_a_journal_that_would_lose_a_constraint_or_a_variable_is_refused(
    import_results, arguments, error_message, constrained_result, journal
):
    with pytest.raises(ValueError, match=error_message):
        import_results(journal, **arguments)


def test_a_constraint_is_dropped_on_purpose_by_making_it_an_output(
    import_results, constrained_result, journal
):
    assert import_results(journal, constraints=["stress"], outputs=["gap"]).fun == 0.2


def test_the_dataframe_of_a_result_is_read_back(import_results, constrained_result):
    frame = constrained_result.to_dataframe()
    arguments = {"constraints": ["stress", "gap"], "outputs": ["mass"]}
    result = import_results(frame, equality_tolerances={"gap": 0.1}, **arguments)
    np.testing.assert_equal((result.fun, result.G), (0.6, constrained_result.G))
    with pytest.raises(ValueError, match="row 1 of initial: status is 'infeasible'"):
        import_results(frame, **arguments)
    with pytest.raises(ValueError, match=r"'stress' .*may be a constraint"):
        import_results(frame)


def test_the_ranks_of_a_comparison_journal_are_not_values(import_results, journal):
    eldr.minimize_by_comparison(lambda a, b: a[0] - b[0], BOX, 3, journal=journal)
    with pytest.raises(ValueError, match="holds ranks"):
        import_results(journal)


def test_a_row_that_was_marked_as_failed_in_a_journal_has_no_value(
    import_results, constrained_result, journal
):
    journal.write_text(journal.read_text().replace(",ok,", ",failed,"))
    assert not import_results(journal).feasible


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.filterwarnings("ignore")
def test_only_the_completed_trials_of_optuna_have_a_value(import_results, is_saved, write_table):
    optuna = pytest.importorskip("optuna")

    def objective(trial):
        a = trial.suggest_float("a", 0, 1)
        trial.suggest_categorical("material", ["steel", "brass"])
        if trial.number == 1:
            raise ArithmeticError
        if trial.number == 2:
            trial.report(-100, 0)
            raise optuna.TrialPruned
        return a

    sampler = optuna.samplers.TPESampler(seed=0, constraints_func=lambda t: [0.5 - t.params["a"]])
    study = optuna.create_study(sampler=sampler)
    study.set_metric_names(["loss"])
    study.optimize(objective, 8, catch=ArithmeticError)
    objective(study.ask())
    frame = study.trials_dataframe()
    result = import_results(write_table(frame.to_csv()) if is_saved else frame, TYPED)
    feasible = [t for t in study.trials if t.state.name == "COMPLETE" and t.value >= 0.5]
    assert result.x == min(feasible, key=lambda trial: trial.value).params
    assert (len(result.y), len(result.failures)) == (7, 1) and np.nanmin(result.y) < 0.5


def test_an_export_of_ax_needs_only_the_name_of_its_metric(import_results, write_table):
    path = write_table(
        "trial_index,arm_name,trial_status,generation_node,drag,a,b\n"
        "0,0_0,COMPLETED,Sobol,3.5,0.1,0.2\n1,1_0,FAILED,Sobol,,0.3,0.4\n"
        "2,2_0,EARLY_STOPPED,MBM,0.1,0.5,0.6\n3,3_0,RUNNING,MBM,,0.7,0.8\n"
        "4,4_0,ABANDONED,MBM,0,0.9,0.1\n"
    )
    with pytest.raises(ValueError, match=r"no column 'value'.*'drag'.*initial_columns"):
        import_results(path)
    np.testing.assert_equal(
        import_results(path, initial_columns={"value": "drag"}).y, [3.5, np.nan]
    )


def test_a_tabular_file_of_dakota_keeps_its_constraints(import_results, write_table):
    path = write_table(
        "%eval_id interface       a       b   obj_fn nln_ineq_con_1 \n"
        "1            NO_ID     0.9     0.1   0.0002           0.26 \n"
        "2            NO_ID     0.5     0.5        7         -120.5 \n"
    )
    assert import_results(path).fun == import_results(path, constraints=1).fun == 7
    with pytest.raises(ValueError, match="line 2 violates 'nln_ineq_con_1'"):
        import_results(path, constraints=0)


def test_initial_columns_take_precedence_over_the_headings(import_results, write_table):
    path = write_table(
        "a,A (mm),b,value,Yield (%),σ,QC\n9,0.1,0.2,9,41,-1,ok\n9,0.3,0.4,9,99,-1,rejected\n"
    )
    columns = {"a": "A (mm)", "value": "yield (%)", "stress": "σ", "status": "QC"}
    result = import_results(path, constraints=["stress"], initial_columns=columns, maximize=True)
    assert (result.x.tolist(), result.fun, len(result.failures)) == ([0.1, 0.2], 41, 1)
    for columns, error_message in (({"valeu": "σ"}, "valeu"), ({"value": "gain"}, "'gain'")):
        with pytest.raises(ValueError, match=error_message):
            import_results(path, initial_columns=columns)


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [("Status", "Done", "failed: leak"), ("feasible", "TRUE", "FALSE"), ("outlier", "0", "1")],
)
def test_a_row_that_a_status_rules_out_is_never_the_answer(
    import_results, heading, good, bad, write_table
):
    path = write_table(f"a,b,value,{heading}\n0.1,0.2,5,{good}\n0.3,0.4,1,{bad}\n")
    assert import_results(path).fun == 5
    assert import_results(path, initial_columns={"status": None}).fun == 1


@pytest.mark.parametrize(
    ("text", "error_message"),
    [
        ("a,b,value,status\n0.1,0.2,5,0\n0.3,0.4,1,1\n", "line 2: status is '0'"),
        ("a,b,value,g1\n0.1,0.2,5,-1\n0.3,0.4,1,2\n", "line 3 violates 'g1'"),
        ("a,b,value\n0.1,0.2,5\n0.3,0.4,<0.1\n", "line 3 .*'<0.1'"),
        ("a,b,value\n0.1,0.2,5\n0.3 mm,0.4,1\n", "line 3 .*'0.3 mm'"),
        ("params_a,params_b,values_0,values_1\n0.1,0.2,5,6\n", "no column 'value'"),
        ("a,b,value\n" + "0,0,1\n" * 100_001, "limit of 100000"),
        (f"a,b,value,{','.join(f'constraint{i}' for i in range(1001))}\n", "limit of 1000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_table_that_would_be_misread_is_refused(import_results, text, error_message, write_table):
    with pytest.raises(ValueError, match=error_message):
        import_results(write_table(text))


def test_summary_rows_other_fixed_values_and_failures_are_accounted_for(
    import_results, write_table
):
    path = write_table(
        "run,a,b,value,stress\n1,0.1,1,5,-1\n2,0.8,1,3,-2\n3,0.6,2,1,-3\n4,0.5,,,4\n"
        "Average,0.5,1,3,-0.5\n"
    )
    result = import_results(path, {"a": (0, 1), "b": (1, 1)}, constraints=["stress"])
    np.testing.assert_equal((result.y, result.G), ([5, 3, np.nan], [[-1], [-2], [4]]))
    for reason, notice in zip(["b = 2.0", "blank", "summary"], result.notices, strict=True):
        assert reason in notice


def test_a_corrected_file_corrects_the_journal(import_results, write_table, journal):
    for value in (0.417, 41.7):
        path = write_table(f"a,b,value\n0.1,0.1,{value}\n0.9,0.9,50\n")
        result = import_results(path, journal=journal)
    assert result.y.tolist() == [41.7, 50] and "from 0.417 to 41.7" in result.notices[0]


@pytest.mark.parametrize("step", [1, -1])
def test_the_best_mean_of_replicates_wins_in_any_order(import_results, step, write_table):
    rows = ["0.1,0.1,22", "0.1,0.1,61", "0.1,0.1,98", "0.2,0.2,29", "0.2,0.2,33"][::step]
    result = import_results(write_table("\n".join(["a,b,value", *rows])), noisy=False)
    assert (result.x.tolist(), result.fun, len(result.y)) == ([0.2, 0.2], 31, 5)


POINTS = pd.DataFrame({"material": ["brass", "steel"], "a": [0.25, 1.0]}, index=[7, 3])
RESULTS = pd.DataFrame({"h": [-4, -2], "g": [-3, -1], "cost": [2.0, 1.234]}, index=[3, 7])
FRAME = POINTS.join(RESULTS).rename(columns={"cost": "value"})
VALUES, CONSTRAINTS = [1.234, 2], [[-1, -2], [-3, -4]]


@pytest.mark.parametrize(
    "initial",
    [
        FRAME,
        FRAME.set_index(["a", "material"]),
        pd.concat([FRAME, FRAME.iloc[:1].assign(a=0.625, value=1.617).set_axis(["mean"])]),
        FRAME.to_dict("records"),
        FRAME.to_dict("list"),
        FRAME.to_records(),
        (POINTS, RESULTS["cost"], RESULTS[["h", "g"]]),
        (POINTS.to_dict("records"), VALUES, [{"h": -2, "g": -1}, {"g": -3, "h": -4}]),
        ([[0.25, "brass"], [1, "steel"]], VALUES, CONSTRAINTS),
        (np.array([[0.25, 1], [1, 0]]), np.array(VALUES)[:, None], np.array(CONSTRAINTS)),
    ],
)
def test_containers_are_matched_by_their_labels(import_results, initial):
    result = import_results(initial, TYPED, constraints=["g", "h"])
    assert (result.X.tolist(), result.G.tolist()) == ([[0.25, 1], [1, 0]], CONSTRAINTS)
    assert result.y.tolist() == VALUES


@pytest.mark.parametrize(
    ("initial", "arguments", "error_message"),
    [
        ((POINTS, pd.Series(VALUES)), {}, "different row labels"),
        ((POINTS, [{"value": 1, "stress": 2}] * 2), {}, "has 'stress'; name it"),
        ((POINTS, [1, 2, 3]), {}, "has 3 rows"),
        ((POINTS, [[1, 2], [3, 4]]), {}, r"y has shape \(2, 2\)"),
        ((POINTS, VALUES, RESULTS[["g", "h"]]), {"constraints": ["g"]}, "constraint 'h'"),
        ((POINTS, VALUES, np.zeros((2, 1001))), {}, "limit of 1000"),
        ((np.zeros((10**6, 2)), np.zeros(10**6)), {}, "limit of 100000"),
        (np.zeros((2, 3)), {}, "must be a CSV file"),
        (([[1], [0]], VALUES), {"bounds": {"n": eldr.Categorical([1, 0])}}, "or their indices"),
    ],
)
def test_containers_that_do_not_fit_are_refused(import_results, initial, arguments, error_message):
    with pytest.raises(ValueError, match=error_message):
        import_results(initial, **{"bounds": TYPED} | arguments)


def test_the_bounds_can_show_that_a_comma_groups_thousands(import_results, write_table):
    path = write_table('load,value\n"1,200",0.5\n')
    assert import_results(path, {"load": (500, 5000)}).x.tolist() == [1200]
    for bounds in ((0, 5000), (0, 2)):
        with pytest.raises(ValueError, match="decimal or thousands"):
            import_results(path, {"load": bounds})
