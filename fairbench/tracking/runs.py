"""MLflow runs as plain values, so that reading them need not import MLflow."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Step = tuple[str, float, int]  # a metric's name, value and step
Files = Mapping[str, bytes | str]  # a name may hold folders


@dataclass(frozen=True)
class StoredRun:
    id: str
    experiment_id: str
    status: str
    start_time: int
    end_time: int | None
    artifact_uri: str
    tags: Mapping[str, str]
    params: Mapping[str, str]
    metrics: Mapping[str, float]  # the latest value of each


@dataclass(frozen=True)
class Query:
    """The runs that are not deleted and match all that is given."""

    # A list of values to choose from needs a store that `searches_lists`.
    tags: Mapping[str, str | list[str]] = field(default_factory=dict)
    params: Mapping[str, str] = field(default_factory=dict)
    started_at: int | None = None
    ended_after: int | None = None
    experiment_id: str | None = None
