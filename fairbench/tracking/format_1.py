"""Reading runs of format 1, which did not store which component each parameter belongs to."""

import json
from collections.abc import Mapping

from fairbench.catalog import built_in, declarations
from fairbench.core.libraries import minor_versions
from fairbench.core.parameters import is_default, parameters_of
from fairbench.core.parts import KINDS, Part, intervenes
from fairbench.core.results import Record


def parts_of(
    record: Record, versions: Mapping[str, str], import_paths: Mapping[str, str]
) -> tuple[Part, ...]:
    params, libraries = record.params, json.loads(record.libraries)
    links = [
        (kind, revision, label, built_in(kind, label))
        for kind, chain in {**versions, "design": "design@1"}.items()
        for revision in (chain.split("+") if kind == "handler" else [chain])
        if (label := revision.rpartition("@")[0])
    ]
    names = [list(parameters_of(type(known))) if known else [] for *_, known in links]
    # Any other parameter is that of a user's component: of its usual kind, or else the last.
    others = [at for at, (*_, known) in enumerate(links) if known is None]
    for name in sorted(params.keys() - {*KINDS, *(name for each in names for name in each)}):
        usual = {kind for kind, _, _ in declarations().get(name, ())}
        fitting = [at for at in others if links[at][0] in usual]
        names[(fitting or others or [-1])[-1]].append(name)

    parts = []
    for (kind, revision, label, known), own in zip(links, names, strict=True):
        declared = {n: declarations()[n][0][2] for n in own if n in declarations()}
        declared |= parameters_of(type(known)) if known else {}
        defaults = {n: each.default_under(params["protocol"]) for n, each in declared.items()}
        changed = tuple(n for n in own if not is_default(params.get(n), defaults.get(n)))
        is_own_repair = params["disparity"] == "missing" and params["handler"].startswith(label)
        parts.append(
            Part(
                kind, label, revision, tuple(own), changed,
                minor_versions(known.libraries, libraries.get) if known else (),
                intervenes(known) if known else kind == "handler" and not is_own_repair,
                import_path=import_paths.get(label, ""),
            )
        )  # fmt: skip
    return tuple(parts)
