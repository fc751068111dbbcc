"""The summaries of the accuracy experiment."""

import pandas as pd

from eldr.study.analysis.summary_files import StaleSummaryError, read_summary
from eldr.study.config import Accuracy, Model, Study, get_short_name
from eldr.surrogates import load_surrogate
from eldr.surrogates.hidden_layer import ACTIVATIONS

PAPER_MODEL_TITLES = {
    "sigmoid": "ELDR sigmoid",
    "gaussian": "ELDR Gaussian",
    "multiquadric": "ELDR multiquadric",
    "rbf": "Cubic RBF",
    "ranksvm": "RankSVM",
}


def _get_surrogate_title(source: str) -> str:
    name = get_short_name(source)
    try:
        return PAPER_MODEL_TITLES.get(source) or load_surrogate(source).title or name
    except ImportError:  # drawing a surrogate's results does not require its packages
        return name


class AccuracyResults:
    """Kendall's taus, Eq. (10) and the training times."""

    def __init__(self, study: Study) -> None:
        assert study.accuracy is not None
        self.study = study
        self.settings: Accuracy = study.accuracy
        self.scores, self.taus, self.times = (
            read_summary(study.results / f"accuracy_{name}.csv")
            for name in ("scores", "taus", "times")
        )
        self.surrogate_titles = {
            get_short_name(source): _get_surrogate_title(source)
            for source in self.settings.surrogates
        }
        self.titles = {
            name: PAPER_MODEL_TITLES[name] for name in ACTIVATIONS
        } | self.surrogate_titles
        self._validate_design()

    def _validate_design(self) -> None:
        settings = self.settings
        columns = [
            (self.scores.hidden_per_dim, settings.hidden_per_dim),
            (self.scores.log2_C, settings.log2_C),
            (self.taus.problem, map(get_short_name, settings.problems)),
            (self.taus.dim, settings.dims),
            (self.taus.train // self.taus.dim, settings.training_per_dim),
        ]
        has_all_models = set(self.titles) <= set(self.taus.model)
        if not has_all_models or any(set(actual) != set(expected) for actual, expected in columns):
            raise StaleSummaryError(
                f"the accuracy summaries in {self.study.results} have another design"
            )

    def get_score_grid(self, activation: str) -> pd.DataFrame:
        """Return Eq. (10), with a row per L / d and a column per log2 C."""
        scores = self.scores[self.scores.activation == activation]
        return scores.pivot(index="hidden_per_dim", columns="log2_C", values="score")

    def find_best_model(self, activation: str) -> Model:
        """Return the (L, C) with the highest Eq. (10)."""
        return Model(*self.get_score_grid(activation).stack().idxmax())

    def chosen_taus(self) -> pd.DataFrame:
        """Return Table 2's mean taus: a row per (problem, dim, train), a column per model."""
        taus, is_selected = self.taus, ~self.taus.model.isin(ACTIVATIONS)
        for activation, model in self.settings.chosen.items():
            is_chosen = (taus.hidden_per_dim == model.hidden_per_dim) & (
                taus.log2_C == model.log2_C
            )
            is_selected |= (taus.model == activation) & is_chosen
        keys = ["problem", "dim", "train"]
        table = taus[is_selected].pivot(index=keys, columns="model", values="mean_tau")
        return table.loc[pd.MultiIndex.from_frame(taus[keys].drop_duplicates()), list(self.titles)]


def compute_mean_ranks(taus: pd.DataFrame) -> pd.Series:
    """Return each model's mean rank in `AccuracyResults.chosen_taus`; the highest tau ranks 1."""
    return taus.rank(axis=1, ascending=False).mean()
