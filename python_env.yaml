# MLflow builds this only where scripts/link_mlflow_env.py has not run.
python: "3.11"
build_dependencies:
  - pip
dependencies:
  - -c constraints.txt
  - .
