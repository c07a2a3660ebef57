from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import raw_file, read_published
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = "https://hbiostat.org/data/repo/support2csv.zip"
SHA256 = "79621945edf2a5c8dc36359684ff356d3c6025e773ba4fefac26f865f7894c78"

_FEATURES = [
    "age", "sex", "race", "dzgroup", "dzclass", "num.co", "edu", "income", "scoma", "hday",
    "diabetes", "dementia", "ca", "meanbp", "wblc", "hrt", "resp", "temp", "pafi", "alb", "bili",
    "crea", "sod", "ph", "glucose", "bun", "urine", "adlp", "adls", "adlsc",
]  # fmt: skip


@dataclass(frozen=True)
class Support2(Tabular):
    """Survival of 9,105 seriously ill patients in five US hospitals, by race or sex."""

    name = "support2"
    card = Card(
        source="The SUPPORT study, 1989-94, from Vanderbilt University's Department of "
        "Biostatistics. Downloaded on first use.",
        terms="Free to use if you cite the study and Vanderbilt's Department of Biostatistics",
        citation="Knaus, Harrell and others, the SUPPORT study; data from Vanderbilt University's "
        "Department of Biostatistics.",
        target="hospdead: death in hospital; or dead_at_180_days",
        favorable="0 (alive)",
        groups="race (privileged: white), sex (male)",
        problems="Most rows have missing values. Later facts (stay, costs, orders not to "
        "resuscitate) and earlier predictions (sps, aps, surv2m, surv6m, prg2m, prg6m) are not "
        "read. In most rows of the study's second phase, the columns from meanbp to urine "
        "reportedly belong to other patients, so draw no medical conclusion from them.",
    )
    targets: ClassVar = {"hospdead": 0, "dead_at_180_days": 0}
    groups: ClassVar = {"race": "white", "sex": "male"}

    def table(self) -> pd.DataFrame:
        path = raw_file("support2/support2.csv", URL, sha256=SHA256, member="support2.csv")
        # The header has no name for the row number, which pandas therefore takes as the index.
        frame = read_published(path, [*_FEATURES, "hospdead", "death", "d.time"])
        dead = (frame.pop("death") == 1) & (frame.pop("d.time") <= 180)
        return frame.assign(dead_at_180_days=dead.astype(int))

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return _FEATURES
