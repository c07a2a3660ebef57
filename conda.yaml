# conda env create -f conda.yaml && conda activate fairbench && python scripts/link_mlflow_env.py
name: fairbench
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e .
