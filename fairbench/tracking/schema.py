"""Keeping MLflow from migrating a database, which it does on opening one that lacks a table."""

import re
from importlib import metadata, resources

from fairbench.core.errors import InputError
from fairbench.tracking.location import printable


def require_current_schema(uri: str) -> None:
    """Refuse a database of another MLflow release. An empty one passes, as does a server."""
    if not re.match(r"(sqlite|postgresql|mysql|mssql)[+:]", uri):
        return
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import create_sqlalchemy_engine
    from sqlalchemy import inspect

    engine = create_sqlalchemy_engine(uri)
    with engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
        has_runs = inspect(connection).has_table("runs")
    engine.dispose()
    migrations = ScriptDirectory(str(resources.files("mlflow.store") / "db_migrations"))
    if revision == migrations.get_current_head() or not (revision or has_runs):
        return
    if revision and revision not in {each.revision for each in migrations.walk_revisions()}:
        age, remedy = "a newer", "upgrade MLflow"
    else:
        age = "an older"
        remedy = "back it up and run `mlflow db upgrade` on its URI (the older one then refuses it)"
    raise InputError(
        f"The store {printable(uri)} was made by {age} MLflow than {metadata.version('mlflow')}, "
        f"and was left as it is. Set MLFLOW_TRACKING_URI to another store, or {remedy}."
    )
