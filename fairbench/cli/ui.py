"""`fairbench ui`."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import click

from fairbench.core.errors import InputError, RunError
from fairbench.tracking import location
from fairbench.tracking.store import Store
from fairbench.tracking.view import latest_view

_HOST = "127.0.0.1"


@click.command("ui")
@click.option("--port", type=click.IntRange(1, 65535), default=5000, show_default=True)
def command(port: int) -> None:
    """Show the latest grid in the MLflow UI, to this machine only, until Ctrl-C."""
    store = Store(write=False)
    if store.uri.startswith(("http://", "https://")):
        click.echo(f"Runs: {store.name.rstrip('/')}/{latest_view(store)}")
        return
    store.client  # noqa: B018  (refuses a store that the server would migrate)
    try:  # or else another program's answer would be taken for ours
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise InputError(f"Port {port} is taken or not allowed. Choose one with --port.") from error
    with suppress(RunError):  # a read-only store can still be shown
        store.relink_artifacts()
    _serve(store.uri, port, latest_view(store))


def _serve(uri: str, port: int, view: str) -> None:
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": uri,  # not an argument, which other users could read
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    options = ["--host", _HOST, "--port", str(port), "--workers", "1"]
    options += ["--uvicorn-opts", "--log-level warning"]
    address = f"http://{_HOST}:{port}"
    with subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", *options], env=environment, stdout=sys.stderr
    ) as server:
        signal.signal(signal.SIGTERM, lambda *_: server.terminate())
        with suppress(KeyboardInterrupt):
            while server.poll() is None and not _answers(address):
                time.sleep(0.2)
            if server.poll() is None:
                click.echo(f"Runs: {address}/{view}")
            if server.wait() > 0:
                raise RunError("The MLflow server stopped; its own message is above.")
        server.terminate()


def _answers(address: str) -> bool:
    try:
        location.check_reachable(address, write=False)
    except OSError:
        return False
    return True
