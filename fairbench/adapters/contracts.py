"""What the methods of a user's subclass must return, checked where they return it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fairbench.adapters.functions import described
from fairbench.classifiers.tabular import TableClassifier
from fairbench.core.components import (
    Answers,
    Attack,
    Classifier,
    Dataset,
    Disparity,
    Handled,
    Handler,
    Model,
)
from fairbench.core.data import Data, Rows, Split
from fairbench.core.errors import InputError
from fairbench.handlers.imputer import Filler, Imputer


class _Contract(NamedTuple):
    base: type
    method: str
    returns: type
    condition: str = ""
    holds: Callable[..., bool] = lambda *_: True  # gets the result, and then the arguments


def _same_rows(found: Split, given: Split, *_: Any) -> bool:
    pairs = (found.train, given.train), (found.test, given.test)
    return all(np.array_equal(a.row, b.row) and len(a.x) == len(b.x) for a, b in pairs)


def _answers_all(found: Answers, model: Model, rows: Rows, *_: Any) -> bool:
    return np.shape(found.label) == np.shape(found.score) == (len(rows),)


def _can_predict(model: Model, train: Rows, *_: Any) -> bool:
    found = model.predict(few := train.take(slice(2)))
    return isinstance(found, Answers) and _answers_all(found, model, few)


_FOR_EACH = " with a label and a score for each row"
_CONTRACTS = (
    _Contract(Dataset, "load", Data),
    _Contract(Disparity, "apply", Split, " with the same rows in the same order", _same_rows),
    _Contract(Handler, "fit", Handled),
    _Contract(Imputer, "learn", Filler),
    _Contract(Classifier, "fit", Model, f", whose predict gives Answers{_FOR_EACH}", _can_predict),
    _Contract(TableClassifier, "learn", Model),
    _Contract(Attack, "run", Answers, _FOR_EACH, _answers_all),
)


def checked_methods(kind: type, label: str) -> dict[str, Any]:
    def checked(contract: _Contract) -> Callable[..., Any]:
        def method(self: Any, *arguments: Any) -> Any:
            found = getattr(kind, contract.method)(self, *arguments)
            is_right_type = isinstance(found, contract.returns)
            if not is_right_type or not contract.holds(found, *arguments):
                expected = f"{contract.returns.__module__}.{contract.returns.__name__}"
                raise InputError(
                    f"{label}.{contract.method} must return {expected}{contract.condition}"
                    + ("." if is_right_type else f", not {described(found)}.")
                )
            return found

        return method

    return {each.method: checked(each) for each in _CONTRACTS if issubclass(kind, each.base)}
