"""The MLflow store. One process writes to it; workers never see it."""

import logging
import os

# MLflow would print links among the results, and tell of each table that it creates.
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", logging.getLevelName(logging.WARNING))
