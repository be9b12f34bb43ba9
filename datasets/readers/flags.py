"""The letters that statistical offices put after a figure, as in `41.0 b` for a break."""

from dataclasses import replace

import numpy as np

from ...common.wording import listing
from .table import Table

_FLAGGED = r"^\s*(-?\d[\d.,]*|:) [bcdefnprsuz]{1,3}\s*$"  # Eurostat's


def without_flags(table: Table) -> Table:
    """Such letters could be a unit, unless they recur in another column or beside a colon."""
    texts = {name: own for name, own in table.columns.items() if not isinstance(own, np.ndarray)}
    if not texts:
        return table
    import pyarrow.compute as pc

    def having(pattern: str) -> list[str]:
        found = (pc.any(pc.match_substring_regex(own, pattern)).as_py() for own in texts.values())
        return [name for name, has in zip(texts, found) if has]

    if not (names := having(_FLAGGED)) or not (len(names) > 1 or having(r"^\s*:( \w+)?\s*$")):
        return table
    bare = {name: pc.replace_substring_regex(texts[name], _FLAGGED, r"\1") for name in names}
    note = f"Dropped the flags after the figures in {listing(names)}."
    return replace(table, columns=table.columns | bare, notes=[*table.notes, note])
