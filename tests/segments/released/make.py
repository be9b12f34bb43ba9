"""Saves a file of each kind in the present format, with rows and what it gives them.

Run it once for a new format. Never replace an old file.
"""

import sys
from pathlib import Path

HERE = Path(__file__).parent
KINDS = {
    "recommended": {"recommend": True, "preprocess": ["log", "standardize"]},
    "gower": {"metric": "gower", "clusterer": "average"},
    "classes": {"clusterer": "latent_class"},
}

if __name__ == "__main__":
    sys.path.insert(0, str(HERE.parents[1]))
    import whichk
    from support import customers
    from whichk.segments.saving import FORMAT

    table = customers(100).drop(columns="segment")
    for kind, settings in KINDS.items():
        if not (path := HERE / f"format_{FORMAT}_{kind}.whichk").exists():
            found = whichk.select_k(table[:80], [4], criteria=[], **settings)
            found.name(["New", "Loyal", "Lapsed", "Rare"])
            found.save(path)
            rows = table[80:].set_index("customer_id").assign(age=lambda t: t.age + range(20))
            placed = whichk.load(path).details(rows).set_axis(rows.index)
            rows.join(placed).to_csv(path.with_suffix(".csv"))
