"""Finding, checking and creating the store."""

import os
import re
import tempfile
from pathlib import Path

from fairbench.core.errors import InputError

_SQLITE = "sqlite:///"


def tracking_uri() -> str:
    """`MLFLOW_TRACKING_URI`, or else `mlflow.db` in the working directory."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db"
    return _SQLITE + os.path.abspath(uri.removeprefix(_SQLITE)) if uri.startswith(_SQLITE) else uri


def database_file(uri: str) -> Path | None:
    return Path(uri.removeprefix(_SQLITE)) if uri.startswith(_SQLITE) else None


def without_passwords(text: str) -> str:
    """A password may stand before the host of an address, or in its query."""
    return re.sub(r"(://[^\s?]*)\?\S*", r"\1", re.sub(r"(://[^\s:/@]*):\S*@", r"\1@", text))


def printable(uri: str) -> str:
    return str(database_file(uri) or without_passwords(uri))


def require_existing(uri: str) -> None:
    path = database_file(uri)
    if path and not path.exists():
        raise InputError(f"There is no store at {path}. Run a study, or set MLFLOW_TRACKING_URI.")


def check_reachable(uri: str, *, write: bool) -> None:
    """Fail now, where MLflow would retry for minutes."""
    if uri.startswith(("http://", "https://")):
        import requests

        try:
            requests.get(f"{uri.rstrip('/')}/health", timeout=10)
        except requests.exceptions.SSLError:
            return  # something answers, and MLflow has its own settings for certificates
        except requests.RequestException:
            raise OSError("no server answers there") from None
    elif path := database_file(uri):
        with path.open("r+b" if write else "rb") as database:
            if database.read(15) not in (b"SQLite format 3", b""):
                raise OSError("it is not an SQLite database")
        if write:
            tempfile.TemporaryFile(dir=path.parent).close()  # SQLite's journal goes there


def create_if_absent(uri: str) -> None:
    """Build a new database aside and link it into place: a rival or a kill leaves no half one."""
    path = database_file(uri)
    if path is None or path.exists():
        return
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
    from sqlalchemy import event
    from sqlalchemy.engine import Engine

    def skip_syncing(connection: object, _: object) -> None:
        connection.execute("PRAGMA synchronous = OFF")  # type: ignore[attr-defined]

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        event.listen(Engine, "connect", skip_syncing)
        try:
            SqlAlchemyStore(f"{_SQLITE}{draft}", str(path.parent / "mlruns")).engine.dispose()
        finally:
            event.remove(Engine, "connect", skip_syncing)
        try:
            os.link(draft, path)
        except FileExistsError:
            return
        except OSError:  # a file system without hard links
            if not path.exists():
                draft.rename(path)
