"""Finding the user's object that a name stands for."""

import ast
import os
import pkgutil
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module, invalidate_caches
from itertools import accumulate
from pathlib import Path
from types import FunctionType
from typing import Any

from fairbench.core.errors import InputError
from fairbench.core.extras import MissingExtraError, needs_extra
from fairbench.core.registry import entry_points
from fairbench.core.specs import write_spec

_IMPORT_PATH = re.compile(r"(?!(?i:art):)[^\W\d][\w.]*:[^\W\d][\w.]*")
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.FunctionDef)
_TAKE_FUNCTIONS = ("disparity", "attack", "metric")
_EXTRAS = ("aif360", "fancyimpute")
# Where the field's classes are, so that a table's names for them can be typed back.
_HOMES = {
    r"IterativeImputer": "sklearn.impute",
    r"XGB\w+": "xgboost",
    r"LGBM\w+": "lightgbm",
    r"CatBoost\w+": "catboost",
    r"Balanced\w+|EasyEnsembleClassifier|RUSBoostClassifier": "imblearn.ensemble",
    r"CorrelationRemover|PrototypeRepresentationLearner": "fairlearn.preprocessing",
    r"LearnedFairRepresentations": "aif360.sklearn.preprocessing",
    r"IterativeSVD|MatrixFactorization|NuclearNorm\w+|SimpleFill|Similarity\w+": "fancyimpute",
}


@dataclass(eq=False)
class Found:
    value: Any
    import_path: str  # empty unless it was named so
    settings: dict[str, Any]  # from its brackets
    entry_point: str = ""  # its name there, which is then its `import_path` too
    built_in: Collection[str] = ()  # the names that are taken
    arguments: dict[str, Any] = field(default_factory=dict)  # the settings that it got itself

    @property
    def spec(self) -> str:
        """What finds it again; empty if nothing does."""
        return self.import_path and write_spec(self.import_path, self.arguments)

    def title(self, name: str, definition: Any) -> str:
        """`name`, unless typing that would give a built-in component."""
        is_taken = name.casefold() in self.built_in
        return self.entry_point or (is_taken and import_path_of(definition)) or name

    def take_arguments(self, *, leave: Any = ()) -> dict[str, Any]:
        """The settings that are for the object itself: all but the parameters in `leave`."""
        self.arguments = {n: self.settings.pop(n) for n in list(self.settings) if n not in leave}
        return self.arguments

    def instance(self, *, leave: Any = ()) -> Any:
        arguments = self.take_arguments(leave=leave)
        if arguments and not isinstance(self.value, type):
            raise InputError(
                f"{self.import_path} is an object, so it cannot take {', '.join(arguments)}. "
                "Name its class."
            )
        if not isinstance(self.value, type):
            return self.value
        try:
            return self.value(**arguments)
        except (TypeError, ValueError) as error:
            name, given = self.value.__name__, "with these" if arguments else "without"
            raise InputError(
                f"Cannot make {name} {given} arguments ({error}). Write them as in {name}(a=1), "
                "or name an object in place of the class."
            ) from error


def find(spec: object, settings: dict[str, Any], kind: str, built_in: Collection[str]) -> Found:
    """What an entry point, `module:Name` or a bare name stands for; else `spec` itself."""
    if not isinstance(spec, str) or os.path.exists(spec):
        return Found(spec, "", settings, built_in=built_in)
    if path := entry_points(kind).get(spec):
        return Found(_imported(path), spec, settings, entry_point=spec)
    is_class = spec[:1].isupper()
    if spec.isidentifier() and (is_class or kind in _TAKE_FUNCTIONS):
        in_script = getattr(sys.modules["__main__"], spec, None)
        if isinstance(in_script, type if is_class else FunctionType):
            return Found(in_script, "", settings, built_in=built_in)
        spec = _in_working_directory(spec) or _in_library(spec, kind) or spec
    if not _IMPORT_PATH.fullmatch(spec):
        return Found(spec, "", settings)
    return Found(_imported(spec), spec, settings, built_in=built_in)


def _imported(path: str) -> Any:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    invalidate_caches()
    if path == "sklearn.impute:IterativeImputer":
        import_module("sklearn.experimental.enable_iterative_imputer")
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:  # importing runs the user's code, which may raise anything
        if isinstance(error, ModuleNotFoundError) and error.name in _EXTRAS:
            raise MissingExtraError(needs_extra(path, error.name, error.name)) from error
        raise InputError(f"Cannot import {path}: {type(error).__name__}: {error}") from error


def import_path_of(definition: Any) -> str:
    """The shortest `module:Name` of a class or a function; empty if it has none."""
    name, home = (getattr(definition, each, "") for each in ("__qualname__", "__module__"))
    if not name or "<" in name or home in (None, "", "__main__"):
        return ""
    packages = accumulate(home.split("."), "{}.{}".format)
    has_it = (p for p in packages if getattr(sys.modules.get(p), name, None) is definition)
    return f"{next(has_it, home)}:{name}"


def _in_working_directory(name: str) -> str | None:
    modules = {}
    for path in sorted(Path().glob("*.py")):
        with suppress(OSError, SyntaxError, ValueError):
            body = ast.parse(path.read_bytes()).body
            if any(isinstance(s, ast.ClassDef | ast.FunctionDef) and s.name == name for s in body):
                modules[f"{path.stem}:{name}"] = body
    # A script that does work when imported is never run unless it is named.
    if len(modules) > 1 or any(_runs_code(each) for body in modules.values() for each in body):
        raise InputError(f"Name the module of {name} too: {' or '.join(modules)}.")
    return next(iter(modules), None)


def _runs_code(statement: ast.stmt) -> bool:
    if isinstance(statement, _DEFINITIONS) or ast.unparse(statement).startswith("if __name__ =="):
        return False
    return any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _in_library(name: str, kind: str) -> str | None:
    from sklearn import metrics
    from sklearn.utils import all_estimators

    if kind in _TAKE_FUNCTIONS:
        return f"sklearn.metrics:{name}" if kind == "metric" and hasattr(metrics, name) else None
    for pattern, module in _HOMES.items():
        if re.fullmatch(pattern, name):
            return f"{module}:{name}"
    return import_path_of(dict(all_estimators()).get(name))
