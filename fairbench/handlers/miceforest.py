"""The miceforest library: chained LightGBM forests with predictive mean matching."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fairbench.core.components import Handled
from fairbench.core.data import Array, Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.estimators import missing_extra, uniform_by_row
from fairbench.core.parameters import param
from fairbench.handlers.imputer import (
    Features,
    Filler,
    Imputer,
    encode_frequent,
    imputations_param,
    imputed_several_times,
    max_levels_param,
)

if TYPE_CHECKING:
    from fairbench.core.task import Task

_FEWEST_VALUES = 10  # mean matching picks among 5 rows, and each tree sees a sample
_SURE = 40.0  # log odds beyond those of any probability below 1


@dataclass(frozen=True)
class MiceForest(Imputer):
    """miceforest: chained LightGBM forests that fill with the values of like rows."""

    name = "miceforest"
    libraries = ("miceforest", "lightgbm")

    max_levels: int = max_levels_param()
    miceforest_rounds: int = param(3, "Rounds of miceforest over all columns.", low=1)
    imputations: int = imputations_param()

    def fit(self, train: Rows, draw: Draw) -> Handled:
        return imputed_several_times(partial(super().fit, train), draw, self.imputations)

    def skip_reason(self, task: Task, data: Data) -> str | None:
        return super().skip_reason(task, data) or missing_extra(
            self.label, "miceforest", "lightgbm"
        )

    def learn(self, train: Features, draw: Draw) -> Filler:
        import pandas as pd

        seed = draw.integer("miceforest")
        encoder, notes = encode_frequent(train, self.max_levels, standardize=False)
        seen = [values[~np.isnan(values)] for values in train.x.T]
        usable = np.array([len(values) >= _FEWEST_VALUES and np.ptp(values) > 0 for values in seen])
        if usable.sum() < 2:
            usable[:] = False
        if not usable.all():
            names = ", ".join(repr(train.columns[at].name) for at in np.flatnonzero(~usable))
            notes += (f"miceforest has too little to model {names}, and uses the mean or mode.",)
        columns = np.flatnonzero(usable)

        def to_frame(x: Array) -> Any:
            frame = pd.DataFrame({f"c{at}": x[:, at] for at in columns})
            for at in set(encoder.levels).intersection(columns):
                levels = pd.Index(encoder.levels[at].astype(float))
                frame[f"c{at}"] = pd.Categorical.from_codes(levels.get_indexer(x[:, at]), levels)
            return frame

        def blanks(x: Array) -> Array:
            """What the library will fill: that includes rare and unseen categories."""
            return to_frame(x).isna().to_numpy(bool).reshape(len(x), len(columns))

        @cache
        def kernel(everything: bool) -> Any:
            """Models of the columns that are incomplete in training, or of all."""
            frame = to_frame(train.x)
            with warnings.catch_warnings(action="ignore"):  # of rare categories and of pandas
                modelled = list(frame) if everything else None
                fitted = _kernel_class()(frame, variable_schema=modelled, random_state=seed)
                fitted.mice(self.miceforest_rounds, num_threads=1)
            return fitted

        def fill(rows: Features) -> Array:
            x = rows.x.copy()
            missing = blanks(x)
            novel = (missing & ~incomplete).any(axis=1)
            for everything in (False, True):
                which = np.flatnonzero(missing.any(axis=1) & (novel == everything))
                if len(which):
                    seeds = (uniform_by_row(rows.row[which], seed) * 2**31).astype(np.uint32)
                    with warnings.catch_warnings(action="ignore"):
                        filled = kernel(everything).impute_new_data(
                            to_frame(x[which]), random_state=seed, random_seed_array=seeds
                        )
                    x[np.ix_(which, columns)] = filled.complete_data().to_numpy(float)
            return x

        incomplete = blanks(train.x).any(axis=0)
        completed = train.x.copy()
        if incomplete.any():
            completed[:, columns] = kernel(False).complete_data().to_numpy(float)
        return Filler(fill, completed, notes)


@cache
def _kernel_class() -> Any:
    """The library's kernel, with two faults of version 6.0.5 mended.

    It does not count the rounds that it runs on new rows, and so returns their random start.
    And it fails on the infinite log odds of a rare category.
    """
    from miceforest import imputation_kernel, utils

    def finite_log_odds(probability: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.nan_to_num(utils.logodds(probability), posinf=_SURE, neginf=-_SURE)

    class LatestRound(imputation_kernel.ImputedData):
        def iteration_count(self, dataset: Any = None, variable: str | None = None) -> int:
            return self.imputation_values[variable].columns.get_level_values("iteration").max()

    imputation_kernel.ImputedData = LatestRound
    imputation_kernel.logodds = finite_log_odds
    return imputation_kernel.ImputationKernel
