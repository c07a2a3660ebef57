"""Results as a notebook shows them."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from fairbench.reports.style import render

Block: TypeAlias = str | Sequence[Mapping[str, Any]] | Figure  # a paragraph, table or figure


def as_html(blocks: Iterable[Block]) -> str:
    # These classes keep a notebook from reading the dollar signs in users' text as mathematics.
    inside = "\n".join(_html(block) for block in blocks if block)
    return f'<div class="tex2jax_ignore mathjax_ignore">{inside}</div>'


def _html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    if isinstance(block, Figure):
        source = f"data:image/png;base64,{base64.b64encode(render(block)).decode()}"
        return f'<img src="{source}" alt="{escape(block.get_suptitle())}" style="max-width:100%">'
    table: str = pd.DataFrame(block).to_html(index=False, na_rep="–", border=0)
    return table
