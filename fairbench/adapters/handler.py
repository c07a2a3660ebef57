"""Users' own handlers: which kind an estimator is."""

from dataclasses import dataclass

from fairbench.adapters.estimators import Estimator, parts_of, wrap_estimator
from fairbench.adapters.libraries import comes_from
from fairbench.adapters.lookup import Found
from fairbench.core.components import Handled, Handler, Stage
from fairbench.core.data import Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.task import Task
from fairbench.handlers.imputer import (
    TableHandler,
    imputations_param,
    imputed_several_times,
    max_levels_param,
)


def adapt(found: Found) -> Handler | None:
    """A handler from an imputer or a pre-processor, or the class of one."""
    value = found.value
    if hasattr(value, "fit_transform") or (hasattr(value, "fit") and hasattr(value, "transform")):
        parts = [value] if isinstance(value, type) else parts_of(value)
        if any(comes_from(part, "fairlearn", "aif360") for part in parts):
            return wrap_estimator(found, OwnPreprocessor)
        return wrap_estimator(found, OwnImputer)
    if found.import_path:
        raise InputError(
            f"{found.import_path} is no imputer: it needs the methods fit and transform, or "
            "fit_transform."
        )
    return None


def after_a_repair(handler: Handler) -> Handler:
    """With nothing left to fill, a user's transformer is a pre-processor."""
    if not isinstance(handler, OwnImputer):
        return handler
    return OwnPreprocessor(handler.code, handler.title, handler.origin, handler.config)


@dataclass(frozen=True)
class OwnImputer(Estimator, TableHandler):
    """The user's imputer."""

    name = "own"
    version = 2
    stage = Stage.REPAIR

    max_levels: int = max_levels_param()
    imputations: int = imputations_param()

    def fit(self, train: Rows, draw: Draw) -> Handled:
        from fairbench.adapters.imputing import impute
        from fairbench.adapters.preprocessing import preprocess

        if self.uses_group and not train.has_missing:  # it may be there to change the features
            return preprocess(self, train, draw, with_labels=False)
        return imputed_several_times(
            lambda each: impute(self, train, each, self.max_levels), draw, self.imputations
        )


@dataclass(frozen=True)
class OwnPreprocessor(Estimator, TableHandler):
    """The user's transformer or reweigher."""

    name = "own_preprocessor"
    stage = Stage.PREPARE

    def skip_reason(self, task: Task, data: Data) -> str | None:
        gives_weights = not hasattr(self.code.value, "transform")
        if gives_weights and not task.classifier.accepts_weights:
            return f"{self.label} gives rows weights, which {task.classifier.label} cannot take"
        return super().skip_reason(task, data)

    def fit(self, train: Rows, draw: Draw) -> Handled:
        from fairbench.adapters.preprocessing import preprocess

        return preprocess(self, train, draw, with_labels=True)
