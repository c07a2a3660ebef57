"""Which code and libraries made a result."""

import hashlib
import json
import platform
from functools import cache
from pathlib import Path

import fairbench
from fairbench.core.libraries import installed

_LIBRARIES = (
    "numpy scipy pandas scikit-learn fairlearn aif360 imbalanced-learn numba lightgbm miceforest "
    "torch torchvision adversarial-robustness-toolbox pyautoattack optuna mlflow"
)


@cache
def library_versions() -> dict[str, str]:
    versions = {name: version for name in _LIBRARIES.split() if (version := installed(name))}
    return {
        "python": platform.python_version(),
        "fairbench-suite": fairbench.__version__,
    } | versions


@cache
def provenance() -> dict[str, str]:
    """The hash of the source tells versions apart even with uncommitted changes, or no git."""
    source = hashlib.sha256()
    for path in sorted(Path(fairbench.__file__).parent.rglob("*.py")):
        source.update(path.read_bytes())
    return {
        "code_version": f"{fairbench.__version__}+{source.hexdigest()[:12]}",
        "libraries": json.dumps(library_versions()),
    }
