"""The `fairbench` command. Each module here holds one `command`, imported when it is needed."""

import atexit
import gc
import importlib
import logging
import sys
from typing import Any

import click

from fairbench import __version__
from fairbench.core.errors import InputError, RunError, unknown
from fairbench.core.wording import printable

_COMMANDS = {
    "run": "Run a study, or a suite of them.",
    "list": "List data sets, disparities, handlers, classifiers, attacks, studies or tasks.",
    "benchmark": "Rank your repair of missing values among the published results.",
    "leaderboard": "Rank the methods in the store.",
    "reproduce": "Rebuild a table of the thesis.",
    "tune": "Find the setting with the smallest gap for the accuracy you need.",
    "audit": "Find which group your decisions or your model harm, and what would help.",
    "ui": "Open the MLflow UI on the store.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS]  # `list` is a submodule here

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        if name not in _COMMANDS:
            raise unknown("command", name, _COMMANDS)
        command: click.Command = importlib.import_module(f"{__name__}.{name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([*_COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            message, code = error.format_message(), 2
        except InputError as error:
            message, code = str(error), 2
        except RunError as error:
            message, code = str(error), 1
        except KeyboardInterrupt:
            message, code = "Interrupted. Finished tasks are kept for the same command.", 130
        click.echo(f"Error: {printable(message)}", err=True)
        sys.exit(code)


@click.group(
    cls=_Commands,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        # `mlflow run -P rate_privileged=…` arrives as `--rate_privileged`.
        "token_normalize_func": lambda token: token.replace("_", "-"),
    },
)
@click.version_option(__version__)
def main() -> None:
    """Measure the bias that a pipeline adds even when its labels are fair."""
    # The libraries make millions of lasting objects; sweeping them takes much of a short run.
    gc.set_threshold(50_000, 20)
    atexit.register(gc.freeze)
    log = logging.getLogger("fairbench")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
