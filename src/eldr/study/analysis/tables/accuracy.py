"""Table 2, and whether its settings are Fig. 3's best."""

import pandas as pd

from eldr import problems
from eldr.study.analysis.accuracy_summaries import AccuracyResults, compute_mean_ranks
from eldr.study.analysis.summaries import Results
from eldr.study.analysis.table import Cell, Row, Table, format_ranked_numbers, rank_cells
from eldr.study.config import Model, get_short_name
from eldr.surrogates.hidden_layer import ACTIVATIONS


def _format_model(model: Model) -> str:
    return f"L = {model.hidden_per_dim}d, C = {model.C:g}"


def _get_problem_titles(accuracy: AccuracyResults) -> dict[str, str]:
    dim = accuracy.settings.dims[0]
    sources = {get_short_name(source): source for source in accuracy.settings.problems}
    return {
        name: problems.get_problem(source, dim).title or name for name, source in sources.items()
    }


def _create_caption(accuracy: AccuracyResults) -> str:
    settings = accuracy.settings
    chosen = "; ".join(
        f"{accuracy.titles[name]}: {_format_model(settings.chosen[name])}" for name in ACTIVATIONS
    )
    return (
        f"Kendall's tau between the predicted and the true order of {settings.test_per_dim}d test "
        f"points, from N training points: the mean of {settings.repeats} repeats. Higher is "
        f"better; the best is bold and the second best underlined. {chosen}."
    )


def create_tau_table(results: Results) -> Table:
    """Return each model's mean tau in each case, and its mean rank."""
    accuracy = results.accuracy
    taus, titles = accuracy.chosen_taus(), _get_problem_titles(accuracy)
    ranks = compute_mean_ranks(taus)
    rows: list[Row] = [
        [titles[problem], str(dim), str(train), *rank_cells((Cell(f"{t:.3f}") for t in row), -row)]
        for (problem, dim, train), row in taus.iterrows()
    ]
    footer: list[Row] = [["Mean rank", "", "", *format_ranked_numbers(ranks, ".2f")]]
    data = taus.reset_index().astype({"dim": "Int64", "train": "Int64"})
    data.loc[len(data)] = {"problem": "mean rank", **ranks}
    header = ["Problem", "d", "N", *accuracy.titles.values()]
    return Table(_create_caption(accuracy), header, rows, data, stub_count=3, footer=footer)


def _compare_with_best(accuracy: AccuracyResults, activation: str) -> dict:
    grid, row = accuracy.get_score_grid(activation), {"activation": activation}
    chosen, best = accuracy.settings.chosen[activation], accuracy.find_best_model(activation)
    for name, model in {"chosen": chosen, "best": best}.items():
        values = {**model._asdict(), "score": grid.at[model.hidden_per_dim, model.log2_C]}
        row |= {f"{name}_{key}": value for key, value in values.items()}
    return {**row, "is_best": row["chosen_score"] == row["best_score"]}


def create_best_settings_table(results: Results) -> Table:
    """Return the config's (L, C) for each activation, beside the best of the grid."""
    data = pd.DataFrame([_compare_with_best(results.accuracy, name) for name in ACTIVATIONS])
    rows = [
        [
            results.accuracy.titles[row.activation],
            _format_model(Model(row.chosen_hidden_per_dim, row.chosen_log2_C)),
            f"{row.chosen_score:.4f}",
            _format_model(Model(row.best_hidden_per_dim, row.best_log2_C)),
            f"{row.best_score:.4f}",
            "yes" if row.is_best else "no",
        ]
        for row in data.itertuples()
    ]
    caption = "The config's (L, C), which Table 2 and ELDR-SAHO use, against the best of Fig. 3."
    header = ["Model", "Chosen", "Eq. (10)", "Best", "Eq. (10)", "Chosen is best"]
    return Table(caption, header, rows, data)
