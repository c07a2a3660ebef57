"""A user's scikit-learn estimator as a component: its label, and what it asks for."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from fairbench.adapters.foreign import Foreign
from fairbench.adapters.libraries import comes_from, make_ready, quiet
from fairbench.adapters.lookup import Found
from fairbench.adapters.naming import name_object
from fairbench.core.components import Component, OwnCode
from fairbench.core.draws import global_seed
from fairbench.core.errors import InputError, unknown
from fairbench.core.estimators import changed_settings
from fairbench.core.parameters import parameters_of

E = TypeVar("E", bound="Estimator")
GROUP = "sensitive_features"
_METHODS = ("fit", "fit_transform", "transform", "predict", "predict_proba")


@dataclass(frozen=True)
class Wrapper(Component):
    """A component that holds a user's object."""

    code: Foreign
    title: str = field(compare=False)
    origin: OwnCode = field(compare=False)

    @property
    def label(self) -> str:
        return self.title

    @property
    def own_code(self) -> OwnCode:
        return self.origin


@dataclass(frozen=True)
class Estimator(Wrapper):
    # scikit-learn's global settings when the user handed it over; a worker would not have them.
    config: tuple[tuple[str, Any], ...] = ()

    @property
    def uses_group(self) -> bool:
        return uses_group(self.code.value)

    def fresh(self, seed: int) -> Any:
        """A copy to fit. Every `random_state` that the user left open gets `seed`."""
        estimator = unfitted_copy(self.code.value)
        if hasattr(estimator, "get_params"):
            settings = estimator.get_params().items()
            left = [k for k, v in settings if k.split("__")[-1] == "random_state" and v is None]
            estimator.set_params(**dict.fromkeys(left, seed))
        for part in parts_of(estimator):
            make_ready(part)
        return estimator

    @contextmanager
    def running(self, seed: int) -> Iterator[None]:
        from sklearn import config_context

        config = dict(self.config)
        if not routes(self.code.value):  # we then name the steps, which routing forbids
            config["enable_metadata_routing"] = False
        with config_context(**config), global_seed(seed), quiet(parts_of(self.code.value)):
            yield


def unfitted_copy(estimator: Any) -> Any:
    from sklearn.base import clone

    try:
        cloned = clone(estimator, safe=False)
    except RuntimeError:  # its constructor copies an argument, as CatBoost's does
        return copy.deepcopy(estimator)
    if comes_from(estimator, "aif360") and hasattr(estimator, "options"):
        cloned.options = estimator.options  # `get_params` leaves them out
    return cloned


def with_settings(estimator: Any, settings: dict[str, Any]) -> Any:
    """A copy with other settings. A pipeline's are named as in `step__name`."""
    changed = unfitted_copy(estimator)
    known = settings_of(changed, deep=True)
    for name in settings.keys() - known.keys():
        raise unknown(f"setting of {type(estimator).__name__}", name, known)
    if settings and hasattr(changed, "set_params"):
        changed.set_params(**settings)
    elif settings:
        vars(changed).update(settings)
    return changed


def wrap_estimator(found: Found, wrapper: type[E]) -> E:
    declared = parameters_of(wrapper)
    if isinstance(found.value, type):
        estimator = unfitted_copy(found.instance(leave=declared))
    else:
        estimator = with_settings(found.value, found.take_arguments(leave=declared))
    if any(getattr(part, "prefit", False) is True for part in parts_of(estimator)):
        raise InputError(
            f"{type(estimator).__name__} has prefit=True, but each repeat must fit on its own "
            "training rows. Leave prefit out."
        )
    kind = type(estimator)
    try:  # a signature that gathers keywords, as XGBoost's does, hides most defaults
        defaults = settings_of(kind())
    except Exception:
        defaults = _signature_defaults(kind)
    changed = {
        name: value
        for name, value in settings_of(estimator).items()
        if name not in defaults or repr(value) != repr(defaults[name])
    }
    named = name_object(
        found, kind.__name__, changed, estimator, lambda a: unfitted_copy(kind(**a))
    )
    return wrapper(Foreign(estimator), *named, config=tuple(changed_settings().items()))


def _signature_defaults(kind: type) -> dict[str, Any]:
    return {name: each.default for name, each in inspect.signature(kind).parameters.items()}


def settings_of(estimator: Any, *, deep: bool = False) -> dict[str, Any]:
    if not hasattr(estimator, "get_params"):
        return dict(vars(estimator))
    # CatBoost lists only those that were set.
    unset = _signature_defaults(type(estimator)) if comes_from(estimator, "catboost") else {}
    return unset | estimator.get_params(deep=deep)


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and every setting and estimator inside it."""
    inner = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [estimator, *inner]


def steps_of(estimator: Any) -> list[Any]:
    """A pipeline's steps; none for any other estimator."""
    steps = estimator.steps if hasattr(estimator, "named_steps") else ()
    return [step for _, step in steps if step not in (None, "passthrough")]


def has_method(estimator: Any, name: str) -> bool:
    """AIF360's wrappers show their methods only once they are fitted."""
    last = ((not isinstance(estimator, type) and steps_of(estimator)) or [estimator])[-1]
    return hasattr(estimator, name) or (comes_from(last, "aif360") and hasattr(type(last), name))


def asks_for(part: Any, method: str, argument: str) -> bool:
    if argument == GROUP and method == "fit" and comes_from(part, "fairlearn.reductions"):
        return hasattr(part, "fit")  # they gather it with other keywords
    function = getattr(part, method, None)
    return callable(function) and argument in inspect.signature(function).parameters


def uses_group(estimator: Any) -> bool:
    return any(
        comes_from(part, "aif360")
        or hasattr(part, "prot_attr")
        or hasattr(part, "sensitive_feature_ids")
        or any(asks_for(part, method, GROUP) for method in _METHODS)
        for part in parts_of(estimator)
    )


def routes(estimator: Any) -> set[str]:
    """What the user has asked scikit-learn's metadata routing to pass to the parts' `fit`."""
    requests = (vars(p).get("_metadata_request") for p in parts_of(estimator) if hasattr(p, "fit"))
    asked = {name for each in requests if each for name, on in each.fit.requests.items() if on}
    return asked & {"sample_weight", GROUP}


def weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes weights. After a sampler they would fit no rows."""
    from sklearn import get_config

    steps = steps_of(estimator)
    if any(hasattr(step, "fit_resample") for step in steps):
        return None
    if asks_for(estimator, "fit", "sample_weight"):
        return "sample_weight"
    if get_config()["enable_metadata_routing"] and routes(estimator):
        return "sample_weight" if "sample_weight" in routes(estimator) else None
    if steps:
        inner = weight_argument(steps[-1])
        return inner and f"{estimator.steps[-1][0]}__{inner}"
    if comes_from(estimator, "sklearn.model_selection._search"):
        return weight_argument(estimator.estimator)
    if comes_from(estimator, "sklearn.ensemble") and hasattr(estimator, "named_estimators"):
        names = set(map(weight_argument, estimator.named_estimators.values()))
        return "sample_weight" if names == {"sample_weight"} else None
    return None
