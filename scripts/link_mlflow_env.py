"""Make a plain `mlflow run .` use the environment that runs this script.

MLflow has no setting for that: it builds an environment of its own, with pyenv or conda. But it
builds none if the folder is already there. So this makes that folder inside the environment, and
has the environment's Python point MLflow to it.
"""

import os
import shlex
import sys
import sysconfig
from pathlib import Path

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")

from mlflow.utils.environment import _PythonEnv
from mlflow.utils.virtualenv import _get_virtualenv_name

project = Path(__file__).resolve().parents[1]
root = Path(sys.prefix, "mlflow-envs")
name = _get_virtualenv_name(_PythonEnv.from_yaml(project / "python_env.yaml"), project)

activate = root / name / "bin" / "activate"
activate.parent.mkdir(parents=True, exist_ok=True)
activate.write_text(f'export PATH={shlex.quote(sysconfig.get_path("scripts"))}:"$PATH"\n')

defaults = {"MLFLOW_ENV_ROOT": str(root), "MLFLOW_DISABLE_TELEMETRY": "true"}
lines = [f"import os; os.environ.setdefault({k!a}, {v!a})\n" for k, v in defaults.items()]
Path(sysconfig.get_path("purelib"), "fairbench_mlflow.pth").write_text("".join(lines))
