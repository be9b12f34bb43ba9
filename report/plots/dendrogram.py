"""A linkage's tree, with a line where each criterion would cut it."""

import numpy as np
from matplotlib.collections import LineCollection

from ...clusterers.linkage import LINKAGES, tree_of
from ...common.base import NOISE, Floats, InputError, Labels
from ...common.wording import counted, series
from ...geometry.neighbours.spanning import Tree
from ...geometry.space import Space
from ...query.answers import Wanted
from ...query.findings import Findings
from .. import style
from ..sample import sample_note
from ..style import INK, MUTED, ORANGE, SMALL, Picture, literal

MOST_BRANCHES = 300  # below them, rows are drawn as one
MOST_CUTS = 8


def dendrogram(found: Findings, wanted: Wanted) -> Picture:
    summary, data = found.summary, found.data.preparation
    if summary.clusterer not in LINKAGES:
        raise InputError(f"A dendrogram needs a run by a linkage: {series(LINKAGES, last='or')}.")
    if len(rows := data.sample.rows) < 2:
        raise InputError("This picture needs rows, and the run kept none: it has store_rows=false.")
    k = found.answer(wanted).k or 1  # the tree's own partition, whatever made the answer
    k = k if len(summary.sizes.get(k, ())) == k else 1
    tree = tree_of(Space(data.sample.points, data.metric), summary.clusterer)
    figure, axes = style.single(6.4, 3.8)
    lines, codes = _branches(tree, found.clustering(Wanted(k)).labels[rows])
    colours = [INK if code == NOISE or k == 1 else style.colour(code) for code in codes]
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.9, gid="branches"))
    picks = {each: votes for each, votes in summary.by_k.items() if each and 1 < each < len(rows)}
    marked = sorted(sorted({*picks, k} - {1}, key=lambda e: -len(picks.get(e, ())))[:MOST_CUTS])
    top, last = tree.lengths[-1] or 1.0, np.inf
    for each in marked:
        height = tree.lengths[-each : len(tree.lengths) - each + 2].mean()
        colour = ORANGE if each == k else MUTED
        axes.axhline(height, color=colour, linewidth=0.7, linestyle=(0, (4, 3)), gid=f"cut {each}")
        names = [vote.name for vote in picks.get(each, ())]
        text = f"k = {each}" + (f": {literal(series(names, 2), 46)}" if names else "")
        last = min(height, last - 0.045 * top)  # so that near cuts stay readable
        place = axes.get_yaxis_transform()
        axes.text(1.01, last, text, transform=place, size=SMALL, color=colour, va="center")
    axes.set(xlim=(-0.01 * len(rows), 1.01 * len(rows)), ylim=(0, 1.04 * top), xticks=[])
    axes.set_ylabel("Height")
    return style.captioned(
        figure,
        f"{summary.dataset}: the tree by {summary.clusterer}",
        f"Colours are its {counted(k, 'cluster')}, and dashed lines the criteria's picks.",
        sample_note(data, len(rows)),
    )


def _branches(tree: Tree, labels: Labels) -> tuple[list[Floats], list[int]]:
    """The outline of each of the last merges, and its cluster or else `NOISE`."""
    n = len(labels)
    # Union-find, in plain Python: compiling the kernels' own would take longer than this does.
    node_of, parents = list(range(n)), list(range(n))
    children, sizes, codes = [], [1] * n, labels.tolist()

    def root(row: int) -> int:
        while parents[row] != row:
            parents[row] = row = parents[parents[row]]
        return row

    for a, b in zip(map(root, tree.a.tolist()), map(root, tree.b.tolist())):
        left, right = node_of[a], node_of[b]
        parents[a], node_of[b] = b, len(sizes)
        children.append((left, right))
        sizes.append(sizes[left] + sizes[right])
        codes.append(codes[left] if codes[left] == codes[right] else NOISE)
    drawn = range(max(n, len(sizes) - MOST_BRANCHES), len(sizes))
    starts = [0] * len(sizes)
    for node in reversed(drawn):
        left, right = children[node - n]
        starts[left], starts[right] = starts[node], starts[node] + sizes[left]
    places = [(start + size / 2, 0.0) for start, size in zip(starts, sizes)]
    lines = []
    for node in drawn:
        (x1, y1), (x2, y2) = (places[each] for each in children[node - n])
        height = float(tree.lengths[node - n])
        places[node] = (x1 + x2) / 2, height
        lines.append(np.array([[x1, y1], [x1, height], [x2, height], [x2, y2]]))
    return lines, [codes[node] for node in drawn]
