"""Finding, checking and creating the store."""

import os
import re
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote

from fairbench.core.errors import InputError

_SQLITE = re.compile(r"sqlite(?:\+pysqlite)?:///(?!:memory:|file:)([^?]+)")


def tracking_uri() -> str:
    """`MLFLOW_TRACKING_URI`, or else `mlflow.db` in the working directory."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"
    path = database_file(uri)
    return _sqlite_uri(path) + "".join(uri.partition("?")[1:]) if path else uri


def database_file(uri: str) -> Path | None:
    """As SQLAlchemy reads a URI: the path is percent-encoded, and options follow a `?`."""
    match = _SQLITE.match(uri)
    return Path(os.path.realpath(unquote(match[1]))) if match else None


def _sqlite_uri(path: Path) -> str:
    return "sqlite:///" + str(path).replace("%", "%25").replace("?", "%3F")


def folder_uri(folder: Path) -> str:
    """MLflow decodes even a plain path, and pastes the first one into SQL with its quotes."""
    return re.sub("[%?#'\"]", lambda match: quote(match[0]), str(folder))


def local_folder(artifact_uri: str) -> Path | None:
    path = Path(unquote(artifact_uri.removeprefix("file://")))
    return path if path.is_absolute() else None


def folder_beside(database: Path, artifact_uri: str) -> Path | None:
    """Where a run's artifacts belong, if they are recorded as being in another `mlruns`.

    MLflow records whole paths, which a store that was moved or copied has left behind. An
    `mlruns` that is in use with no database beside it was put there on purpose.
    """
    if artifact_uri.startswith(f"{folder_uri(database.parent)}/mlruns/"):
        return None
    recorded = local_folder(artifact_uri)
    if recorded is None or recorded.parts[-4:-3] != ("mlruns",):
        return None
    beside, root = database.parent.joinpath(*recorded.parts[-4:]), recorded.parents[3]
    has_database = os.path.exists(root / database.name) or any(root.glob("*.db"))
    on_purpose = os.path.exists(root / "mlruns") and not has_database
    return None if on_purpose and not beside.parents[1].exists() else beside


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
    elif write and (path := database_file(uri)):
        # Asked, not tried: closing the file would cancel this process's SQLite locks on it.
        for needed in (path, path.parent):  # SQLite's journal goes into the folder
            if not os.access(needed, os.W_OK):
                raise OSError(f"{needed} is read-only")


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
            SqlAlchemyStore(_sqlite_uri(draft), folder_uri(path.parent / "mlruns")).engine.dispose()
        finally:
            event.remove(Engine, "connect", skip_syncing)
        try:
            os.link(draft, path)
        except FileExistsError:
            return
        except OSError:  # a file system without hard links
            if not path.exists():
                draft.rename(path)
