"""Make a plain `mlflow run .` use the environment that runs this script.

MLflow has no setting for that: it builds an environment of its own, with pyenv or conda. But it
builds none if the folder is already there. So this makes that folder inside the environment, and
has the environment's Python point MLflow to it.
"""

import hashlib
import os
import re
import shlex
import sys
import sysconfig
from pathlib import Path

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")

from mlflow.utils.environment import _PythonEnv
from mlflow.utils.virtualenv import _get_virtualenv_name

project = Path(__file__).resolve().parents[1]
# MLflow hands the folder's path to a shell unquoted. Its own folder is the second choice.
digest = hashlib.sha256(os.fsencode(sys.prefix)).hexdigest()[:12]
roots = [Path(sys.prefix, "mlflow-envs"), Path.home() / ".mlflow" / f"fairbench-{digest}"]
root = next((each for each in roots if re.fullmatch(r"[\w/.@+-]+", str(each))), None)
if root is None:
    print("A shell would misread this folder's name: give `mlflow run` --env-manager=local.")
    sys.exit()
name = _get_virtualenv_name(_PythonEnv.from_yaml(project / "python_env.yaml"), project)

activate = root / name / "bin" / "activate"
activate.parent.mkdir(parents=True, exist_ok=True)
scripts = shlex.quote(sysconfig.get_path("scripts"))
activate.write_bytes(os.fsencode(f'export PATH={scripts}:"$PATH"\n'))

defaults = {"MLFLOW_ENV_ROOT": str(root), "MLFLOW_DISABLE_TELEMETRY": "true"}
lines = [f"import os; os.environ.setdefault({k!a}, {v!a})\n" for k, v in defaults.items()]
Path(sysconfig.get_path("purelib"), "fairbench_mlflow.pth").write_text("".join(lines))
