"""Telling the run that `mlflow run` made for this project from a run of the user's."""

from collections.abc import Mapping
from pathlib import Path


def is_launched_for_us(tags: Mapping[str, str]) -> bool:
    """An entry point runs in its project's folder, so the project's file is at hand."""
    import yaml

    try:
        project = yaml.safe_load(Path("MLproject").read_bytes())
        command = project["entry_points"][tags["mlflow.project.entryPoint"]]["command"]
        return project["name"] == "fairbench" and "-m fairbench " in command
    except (OSError, KeyError, TypeError, yaml.YAMLError):
        return False
