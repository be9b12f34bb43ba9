"""Runs as a terminal shows them: the recommendation first, then the criteria grouped by k."""

import math
import shutil
import textwrap
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ..common.confidence import LOW
from ..common.wording import counted, printable
from ..measures.settings import as_setting
from ..query.answers import Wanted, answer_of
from ..query.naming import distinct_names
from ..query.summary import RunSummary, Vote
from ..segments.description import Description
from ..storage.records import RECOMMENDED
from .reasons import advice

MOST_SIZES, LONGEST_BAR = 12, 10
NARROWEST = 30  # characters, for text that hangs beside other columns
WIDEST_CELL, LONGEST_TEXT = 32, 1_000
CANNOT_SAY_ONE = "*"
Line = tuple[str, str | None]  # with its style


def in_full(runs: Sequence[RunSummary], styled: bool = False, answers: bool = False) -> str:
    """With `answers`, a run that its criteria decide says what they come to."""
    blocks: list[list[Line]] = []
    shown = set()
    for run, title in zip(runs, _titles(runs)):
        own = []
        if (found := run.recommendation) and (run.study, run.dataset, found.key) not in shown:
            shown.add((run.study, run.dataset, found.key))
            own.append(_recommendation(run))
        if run.picks:
            own.append([(title, "bold"), *_criteria(run)])
            if answers and (answer := answer_of(run)).votes:
                own[-1] += _wrapped(answer.headline, "  answer: ")
        blocks += reversed(own) if run.is_imported else own
    if any(v.pick.k and not v.pick.says_one for run in runs for v in run.voters):
        blocks.append([(f"{CANNOT_SAY_ONE} cannot answer k = 1 on data without clusters", None)])
    return "\n\n".join(_joined(lines, styled) for lines in blocks)


def clusters(
    found: Description,
    title: str = "",
    most: int | None = None,
    styled: bool = False,
    more: Mapping[str, Sequence[str]] | None = None,
    remark: str | None = None,
) -> str:
    """A line for each cluster or, of more than `most`, for the largest.

    `more` are further columns, and a `remark` takes the place of that on stability.
    """
    largest, more = sorted(found.clusters, key=lambda each: -each.size)[:most], more or {}
    shown = [each for each in found.clusters if each in largest]
    rows = [("cluster", "rows", "share", "stability", *more, "description")]
    for each in shown:
        figure = "" if each.stability is None else f"{each.stability:.2f} "
        named = f"{each.id} {each.name or ''}".strip()
        sizes = f"{each.size:,}", f"{each.share:.0%}"
        further = (values[found.clusters.index(each)] for values in more.values())
        rows.append((named, *sizes, figure + (each.verdict or ""), *further, each.description))
    lines: list[Line] = [(title, "bold")] if title else []
    lines += _table(rows, "<>><" + "<" * len(more))
    remarks = [found.stability_note if remark is None else remark]
    if any(each.verdict == "no gap" for each in shown):
        remarks.append(
            '"No gap" means that it runs into a neighbour, with no thinning of the rows.'
        )
    if found.noise:
        share = found.noise / (found.noise + sum(each.size for each in found.clusters))
        remarks.insert(0, f"That leaves {counted(found.noise, 'row')} ({share:.0%}) as noise.")
    if len(shown) < len(found.clusters):
        remarks.insert(0, f"These are the {most} largest; `whichk profile` has all.")
    return _joined(lines + _wrapped(" ".join(remarks), "  ", "dim"), styled)


def rules(records: Sequence[Mapping[str, Any]], styled: bool = False) -> str:
    rows = [("cluster", "rows", "right", "rule")]
    for each in records:
        named = f"{each['cluster']} {each['name'] or ''}".strip()
        rows.append((named, f"{each['rows']:,}", f"{each['right']:.0%}", each["rule"]))
    return _joined(_table(rows, "<>>"), styled)


def _table(rows: Sequence[Sequence[str]], alignments: str) -> list[Line]:
    """The first row is the heading. The last column has no alignment, and wraps."""
    widths, lines = [max(map(len, column)) for column in zip(*rows)], []
    for row in rows:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, alignments, widths))
        lines += _wrapped(row[-1], f"  {'  '.join(cells)}  ", "dim" if row is rows[0] else None)
    return lines


def paragraph(sentences: str) -> str:
    return _joined(_wrapped(sentences, "  "), False)


def words_and_examples(found: Description) -> str:
    """For texts and wide data, a paragraph on each cluster."""
    paragraphs = []
    for each in found.clusters:
        if words := each.terms or each.markers:
            lines = _wrapped(", ".join(words), f"{each.name or each.id}: ")
            for example in each.examples if each.terms else ():
                lines += _wrapped(example, "  > ")
            paragraphs.append(f"\n{_joined(lines, False)}\n")
    return "".join(paragraphs)


def two_rows(heading: str, titles: Sequence[str], columns: Mapping[str, Sequence[str]]) -> str:
    """Side by side. Long texts come first, one under the other."""
    lines, cells = list[Line](), [(heading, *titles)]
    for name, values in columns.items():
        if max(map(len, values)) <= WIDEST_CELL:
            cells.append((f"  {name}", *values))
            continue
        for title, value in zip(titles, values):
            lines += _wrapped(textwrap.shorten(value, LONGEST_TEXT), f"  {title}: ")
    cells = [tuple(map(printable, row)) for row in cells]
    widths = [max(map(len, column)) for column in zip(*cells)]
    layout = "{{:<{}}}  {{:>{}}}  {{:>{}}}".format(*widths)
    head, *rest = ((layout.format(*row), None) for row in cells)
    return _joined([head, *lines, *rest], False)


def _joined(lines: list[Line], styled: bool) -> str:
    return "\n".join(_styled(printable(text), style if styled else None) for text, style in lines)


def one_line_each(runs: Sequence[RunSummary]) -> list[dict[str, Any]]:
    varying = [
        n for n in ("preprocess", "metric", "seed") if len({getattr(r, n) for r in runs}) > 1
    ]
    has_known_k = any(run.accepted_k for run in runs)
    has_advice, lines = any(run.recommendation for run in runs), []
    for run, clusterer in zip(runs, _clusterers(runs)):
        line: dict[str, Any] = {"run": run.id, "dataset": run.dataset, "clusterer": clusterer}
        line |= {name: getattr(run, name) for name in varying}
        if has_known_k:
            line["true k"] = _accepted(run)
        if has_advice:
            found = run.recommendation
            line["recommended"] = found and f"{found.answer.k} ({found.answer.confidence:.2f})"
        ranked = sorted(run.by_k.items(), key=lambda each: (each[0] is None, -len(each[1])))
        votes = "  ".join(f"{k or 'none'} ({len(group)})" for k, group in ranked)
        lines.append(line | {"k picked (by how many criteria)": votes})
    return lines


def _recommendation(run: RunSummary) -> list[Line]:
    found = run.recommendation
    assert found
    k = found.answer.k
    answer = f"{answer_of(run, Wanted(criterion=RECOMMENDED)).in_words.lower()} (k = 1)"
    if k > 1:
        answer = f"too few rows to tell; perhaps k = {k}" if found.undecided else f"k = {k}"
    standing = "as asked" if found.k_min == found.k_max else found.note
    if not found.natural and k > 1:  # a confidence would be that k clusters are there
        answer = "no natural clusters"
        standing = f"but {k} segments as asked" if found.k_min == found.k_max else f"{k} segments"
    whose = f"whichk's own partition of {run.dataset}" if run.is_imported else None
    sentences = advice(found)
    if k > 1:
        sentences.insert(0, f"Cluster sizes {_sizes(found.answer.sizes, run.n_rows)}.")
    if run.votes and not run.is_imported and k > run.k_max:
        sentences.append(f"The criteria below stop at k.max={run.k_max}.")
    if found.answer.confidence < LOW and found.k_min < found.k_max and not found.hints:
        sentences.append("A few answers to `whichk ask` may settle it.")
    lines: list[Line] = [
        (f"{whose or f'Recommended for {run.dataset}'}: {answer}, {standing}", "bold")
    ]
    lines += _wrapped(" ".join(sentences), "  ")
    for number, level in enumerate(found.levels if len(found.levels) > 1 else (), 1):
        what = "the answer" if level is found.answer else f"sizes {_sizes(level.sizes, run.n_rows)}"
        nesting = f"; {level.nesting}" if level.nesting else ""
        text = f"k = {level.k}, confidence {level.confidence:.2f}; {what}{nesting}"
        lines += _wrapped(text, f"  Level {number}  ")
    return lines


def _criteria(run: RunSummary) -> list[Line]:
    if run.votes and not run.voters:
        return _wrapped(
            "With one k there is nothing to pick. `whichk scores` has the values.", "  "
        )
    groups: dict[tuple[int, str | None], list[Vote]] = defaultdict(list)
    silent: dict[str | None, list[Vote]] = defaultdict(list)
    for k, votes in run.by_k.items():
        for vote in votes:
            (groups[k, vote.pick.setting] if k else silent[vote.pick.note]).append(vote)
    most = max(map(len, groups.values()), default=1)
    bar, lines = min(most, LONGEST_BAR), []
    heads = {key: f"k = {key[0]}" + (f" ({key[1]})" if key[1] else "") for key in groups}
    for key, group in groups.items():
        marks = "#" * math.ceil(len(group) * bar / most)
        start = f"  {heads[key]:<{max(map(len, heads.values()))}}  {marks:<{bar}}  "
        names = [v.name if v.pick.says_one else v.name + CANNOT_SAY_ONE for v in group]
        lines += _wrapped(", ".join(names), start)
        remarks = [*dict.fromkeys(vote.pick.note for vote in group if vote.pick.note)]
        if key[0] > 1 and (sizes := run.sizes.get(as_setting(*key))):
            remarks.insert(0, f"sizes {_sizes(sizes, run.n_rows)}")
        lines += _wrapped("; ".join(remarks), " " * len(start), "dim")
    for why, group in silent.items():
        lines += _wrapped(f"{', '.join(vote.name for vote in group)}: {why}", "  no pick  ")
    majorities = (vote.pick for vote in run.majorities if vote.pick.k)
    return lines + [(f"  majority: k = {pick.k} ({pick.note})", None) for pick in majorities]


def _sizes(sizes: list[int], rows: int) -> str:
    text = ", ".join(str(size) for size in sorted(sizes, reverse=True)[:MOST_SIZES])
    if len(sizes) > MOST_SIZES:
        text += f" ... {min(sizes)}"
    noise = rows - sum(sizes)
    return text + (f", and {noise} rows ({noise / rows:.0%}) as noise" if noise else "")


def _titles(runs: Sequence[RunSummary]) -> list[str]:
    studies = {run.study for run in runs}
    versions = Counter(name for name, _ in {(run.dataset, run.dataset_version) for run in runs})
    titles = []
    for run, clusterer in zip(runs, _clusterers(runs)):
        data = [f"{run.n_rows:,} x {run.n_columns:,}"]
        data += [f"true k = {_accepted(run)}"] if run.accepted_k else []
        data += [f"version {run.dataset_version[:8]}"] if versions[run.dataset] > 1 else []
        how = [each for each in (run.preprocess, run.metric) if each not in ("none", "euclidean")]
        how += [clusterer, f"k = {run.k_min}..{run.k_max}", f"seed {run.seed}"]
        study = f" of {run.study}" if len(studies) > 1 else ""
        titles.append(f"Run {run.id}{study}: {run.dataset} ({', '.join(data)}), {', '.join(how)}")
    return titles


def _accepted(run: RunSummary) -> str:
    return " or ".join(map(str, run.accepted_k))


def _clusterers(runs: Sequence[RunSummary]) -> list[str]:
    return distinct_names([(run.clusterer, run.params) for run in runs])


def _wrapped(text: str, start: str, style: str | None = None) -> list[Line]:
    """Lines that hang under the end of `start`."""
    width = min(shutil.get_terminal_size((100, 24)).columns, 110)
    wrapper = textwrap.TextWrapper(
        max(width, len(start) + NARROWEST),
        start,
        " " * len(start),
        break_long_words=False,
        break_on_hyphens=False,
    )
    glued = printable(text).replace("k = ", "k\0=\0")  # so that no line ends in "k ="
    return [(line.replace("\0", " "), style) for line in wrapper.wrap(glued)]


def _styled(text: str, style: str | None) -> str:
    if not style:
        return text
    from rich.style import Style

    return Style.parse(style).render(text)
