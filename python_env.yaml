# Used only where scripts/link_mlflow_env.py has not run, as with --env-manager=uv.
python: "3.11"
build_dependencies:
  - pip
dependencies:
  - -c constraints.txt
  - .
