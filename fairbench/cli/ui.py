"""`fairbench ui`."""

import os
import sys
from contextlib import suppress

import click

from fairbench.core.errors import InputError, RunError
from fairbench.tracking import location
from fairbench.tracking.store import Store


@click.command("ui")
@click.option("--port", type=click.IntRange(1, 65535), default=5000, show_default=True)
def command(port: int) -> None:
    """Serve the MLflow UI for the store, to this machine only, until Ctrl-C."""
    uri = location.tracking_uri()
    if uri.startswith(("http://", "https://")):
        raise InputError(f"The store is a server with its own UI: {location.printable(uri)}")
    store = Store(uri, write=False)
    store.client  # noqa: B018  (refuses a store that the server would migrate)
    with suppress(RunError):  # a read-only store can still be shown
        store.relink_artifacts()
    click.echo(f"Runs: http://127.0.0.1:{port}/#/experiments/0/runs")
    sys.stdout.flush()
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": uri,  # not an argument, which other users could read
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    server = ["server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", *server], environment)
