"""The page on which the MLflow UI should open: the latest command's tasks, with their results."""

import json
from contextlib import suppress
from urllib.parse import urlencode

from fairbench.core.errors import RunError
from fairbench.tracking.format import is_headline, tag
from fairbench.tracking.store import Store

_VIEW = "fairbench"
_NAME = "attributes.`Run Name`"
_MODE = {"workflowType": "machine_learning"}
_SAMPLE = 20  # tasks whose metrics give the columns


def latest_view(store: Store) -> str:
    """The part of the address that follows the server's."""
    kind, client = f"tags.`{tag('kind')}`", store.client
    commands = f"{kind} != 'task' AND {kind} != 'leaderboard'"
    latest = store.call(client.search_runs, list(store.experiments), commands, max_results=1)
    if not latest:
        return f"#/experiments/0/runs?{urlencode(_MODE)}"
    parent, experiment = latest[0], latest[0].info.experiment_id
    wanted = f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    if ids := parent.data.tags.get(tag("tasks")):
        wanted = f"attributes.run_id IN ({', '.join(map(repr, ids.split(',')))})"
    if not (tasks := store.call(client.search_runs, [experiment], wanted, max_results=_SAMPLE)):
        return f"#/experiments/{experiment}/runs/{parent.info.run_id}?{urlencode(_MODE)}"
    metrics = sorted({name for task in tasks for name in task.data.metrics if is_headline(name)})
    columns = {f"metrics.`{name}`": 30 + 7 * len(name) for name in metrics}  # widths in pixels
    view = {
        "searchFilter": wanted,
        "orderByKey": "tags.`mlflow.runName`",
        "orderByAsc": True,
        "selectedColumns": ["attributes.`Dataset`", *columns],
        "columnOrder": [_NAME, *columns],
        "columnWidths": {_NAME: 320, **columns},
    }
    # Columns cannot be named in an address. A store that is read-only opens without them.
    query = {"searchFilter": wanted}
    with suppress(RunError):
        name = f"mlflow.sharedViewState.{_VIEW}"
        store.call(client.set_experiment_tag, experiment, name, json.dumps(view))
        query = {"viewStateShareKey": _VIEW}
    return f"#/experiments/{experiment}/runs?{urlencode(query | _MODE)}"
