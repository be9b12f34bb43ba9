"""What was done, in words that can go in a paper. Titles and citations come from the registries."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ... import __version__
from ...clusterers.registry import Clusterer, clusterers
from ...common.wording import counted, series
from ...geometry.metrics import Metric, get_metric
from ...measures.registry import Measure, measures
from ...measures.rules import RULES
from ...measures.settings import Swept, in_order, k_of, name_of
from ...query.answers import Answer
from ...query.findings import Findings
from ...query.summary import Vote
from ...segments.clustering import Clustering
from ...storage.records import IMPORTED, RecommendationRecord, RunRecord
from ..wording import k_range, sentences, settings, short
from .data import AS_GIVEN, distance, treatment
from .study_runs import StudyRun

VARIANT = "after "  # how a source starts where the method departs from it
MOST_LISTED = 200


@dataclass(frozen=True)
class Definition:
    criterion: str
    formula: str
    rule: str  # empty where it had no choice to make
    options: str
    source: str


@dataclass(frozen=True)
class Methods:
    text: str
    definitions: list[Definition]


def define(vote: Vote, measure: str, has_a_choice: bool, has_graph: bool) -> Definition:
    """A user's own measure is in the registry only while its plugin is loaded."""
    known, rule = measures().get(measure), vote.pick.rule.name
    formula = known.formula if known else f"The user's own measure, {measure}"
    reading = (RULES[rule].function.__doc__ or "").split("\n\n")[0] if rule in RULES else rule
    options = vote.pick.settings if has_a_choice else vote.pick.options
    return Definition(
        vote.pick.criterion,
        formula.replace("`", ""),
        reading.replace("`", "") if has_a_choice else "",
        settings(_in_effect(known, options, has_graph)),
        _credit(known.source) if known else "",
    )


def _in_effect(
    known: Measure | Clusterer | None, options: Mapping[str, Any], has_graph: bool
) -> Mapping[str, Any]:
    if has_graph and known and known.uses_graph:
        return {key: value for key, value in options.items() if key != "neighbours"}
    return options


def run_methods(findings: Findings, clustering: Clustering | None, answer: Answer) -> Methods:
    """The answer's own partition first, and then whatever else the run did."""
    run, summary, prepared = findings.run, findings.summary, findings.data.preparation
    curves, found = run.sweep.curves if run else {}, summary.recommendation
    graph = prepared.recipe.graph_in_use(prepared.preprocess)
    own_metric, has_a_choice = distance(findings, clustering), bool(summary.voters)
    used = [
        define(v, curves[v.pick.curve or ""].measure, has_a_choice, bool(graph))
        for v in summary.votes
    ]
    metric = get_metric(summary.metric)
    data = f"The {counted(summary.n_rows, 'row')} were"
    if metric.has_coordinates:
        size = f"{counted(summary.n_rows, 'row')}, {counted(summary.n_columns, 'column')}"
        data = f"The data ({size}) were {treatment(findings, clustering)}, and rows were"
    parts = [f"{data} compared by {own_metric.title}."]
    if weight := prepared.recipe.weight:
        parts.append(f"The fits, the criteria and the shares weighed each row by {short(weight)}.")
    if circular := [] if metric.on_sphere else list(prepared.recipe.circles):
        parts.append(f"Values of {series(map(short, circular))} were taken as points on a circle.")
    if graph:
        size = f" ({counted(graph.neighbours, 'neighbour')})" if graph.neighbours else ""
        parts.append(f"The neighbour graph was the one supplied with the data{size}.")
    if found and answer.level:
        if answer.level.k > 1:
            maker = _clusterer(answer.level.clusterer, {})
            parts.append(f"The clusters reported here were made by {maker}.")
        parts.append(_recommending(found, "To choose them," if answer.level.k > 1 else "Then"))
    if run and run.sweep.partitions and (used or not answer.level):
        parts.append(_sweeping(run, answer, own_metric, bool(graph)))
        parts += [_criteria(used, has_a_choice), *_caveats(run)]
    if not answer.level and answer.k:
        how = "which was given" if answer.is_given else f"which is {answer.why}"
        parts.append(f"This report is on {answer.name}, {how}.")
    if found and not answer.level:
        parts.append(_recommending(found, "Apart from that,"))
    parts += [f"The seed was {summary.seed}.", _software(findings.libraries)]
    return Methods(sentences(*parts), used)


def _recommending(found: RecommendationRecord, start: str) -> str:
    sample = f", on a sample of {found.sample_size:,} rows" if found.sample_size else ""
    ranked = f"{start} whichk's trained model ranked the partitions of several clusterers"
    if found.hints:
        ranked += f", weighed by the user's hints on which rows are of one kind ({found.hints}),"
    if found.k_min == found.k_max:
        return f"{ranked} at k = {found.k_min}, which was given{sample}."
    answer = found.answer
    outcome = f"recommended k = {answer.k}, with an estimated probability of "
    outcome += f"{answer.confidence:.2f} of being right"
    if not found.natural:
        outcome = f"found no natural clusters, so that its k = {answer.k} only segments the rows"
    elif found.undecided:
        outcome = f"found the rows too few to tell, with k = {answer.k} as the likeliest split"
    return f"{ranked} for {k_range(found.k_min, found.k_max)}{sample}, and {outcome}."


def _sweeping(run: RunRecord, answer: Answer, answers_metric: Metric, has_graph: bool) -> str:
    sweep = run.sweep
    params = _in_effect(clusterers().get(sweep.clusterer), sweep.params, has_graph)
    inside = (each for each in sweep.partitions if run.k_min <= max(k_of(each), 1) <= run.k_max)
    named = sorted(filter(name_of, inside), key=in_order)
    names, ks = [str(name_of(each)) for each in named], list(map(k_of, named)) or [0]
    span = k_range(min(ks), max(ks))
    apart = ", without that rescaling" if answer.is_standardized else ""
    if (metric := get_metric(run.preparation.metric)) != answers_metric:
        apart += f", under {metric.title}"
    if run.is_imported:
        count = counted(len(named), "partition was", "partitions were")
        return f"{count} made elsewhere and imported ({series(map(short, names), 15)}; {span})."
    subject = f"As a check{apart}, the rows were also" if answer.level else "They were"
    if not named:
        ks_asked = (
            f"k = {series(run.k_values, 20)}" if run.k_values else k_range(run.k_min, run.k_max)
        )
        return f"{subject} partitioned by {_clusterer(sweep.clusterer, params)} for {ks_asked}."
    parameter = names[0].partition("=")[0]
    fixed = {name: value for name, value in params.items() if name != parameter}
    by_value = sorted(names, key=lambda name: in_order(Swept(0, name)))
    values = [name.partition("=")[2] for name in by_value]
    return (
        f"{subject} partitioned by {_clusterer(sweep.clusterer, fixed)} at {parameter} = "
        f"{series(values, 40)}, which gave {span}."
    )


def _caveats(run: RunRecord) -> list[str]:
    said = []
    if run.other_ranges:
        said.append(f"Some chose from another range of k: {series(run.other_ranges, MOST_LISTED)}.")
    sampled = {
        curve.measure: score.sample_size
        for curve in run.curves
        for score in run.values(curve).values()
        if score.sample_size
    }
    if sampled:
        named = series((f"{name} ({size:,} rows)" for name, size in sampled.items()), 60)
        said.append(f"Some values were estimated on samples: {named}.")
    return said


def study_methods(runs: Sequence[StudyRun], datasets: int, libraries: Mapping[str, str]) -> Methods:
    summaries = [each.summary for each in runs]
    votes = {
        (vote.pick.key, bool(summary.voters), run.has_graph): (
            vote,
            run.measures[vote.pick.criterion],
        )
        for run, summary in zip(runs, summaries)
        for vote in summary.votes
    }
    defined = {define(*each, *case) for (_, *case), each in votes.items()}
    used = sorted(defined, key=lambda each: (each.criterion, each.options, each.rule))
    steps = series(sorted({", then ".join(each.steps) or AS_GIVEN for each in runs}), last="or")
    distances = series(sorted({get_metric(each.metric).title for each in summaries}), last="or")
    makers = sorted({each.clusterer for each in summaries})
    ways = (
        [f"made by {series(own)}"] if (own := [_swept(n) for n in makers if n != IMPORTED]) else []
    )
    if IMPORTED in makers:
        ways.append("imported")
    span = k_range(min(each.k_min for each in summaries), max(each.k_max for each in summaries))
    seeds = sorted({each.seed for each in summaries})
    text = sentences(
        f"The study has {counted(len(runs), 'run')} on {counted(datasets, 'dataset')}.",
        f"For the criteria, the data were {steps}, and rows were compared by {distances}.",
        "Neighbour graphs that came with the data were used."
        if any(each.has_graph for each in runs)
        else "",
        f"Partitions were {', or '.join(ways)}, within {span},",
        f"with {'seeds' if len(seeds) > 1 else 'seed'} {series(seeds, 6)}.",
        _criteria(used, any(each.voters for each in summaries)),
        "Recommendations are from whichk's trained model, which ranks the partitions of several "
        "clusterers and may give every column equal weight."
        if any(each.recommendation for each in summaries)
        else "",
        "Some were also weighed by the user's hints on which rows are of one kind."
        if any(each.recommendation and each.recommendation.hints for each in summaries)
        else "",
        _software(libraries),
    )
    return Methods(text, used)


def _swept(name: str) -> str:
    known = clusterers().get(name)
    return _clusterer(name, {}) + (f" over its {known.sweeps}" if known and known.sweeps else "")


def _credit(source: str) -> str:
    return f"a variant, {source}" if source.startswith(VARIANT) else source


def _clusterer(name: str, params: Mapping[str, Any]) -> str:
    known = clusterers().get(name)
    title, source = (known.title, _credit(known.source)) if known else (name, "")
    inside = "; ".join(filter(None, [source, short(settings(params), 300)]))
    return f"{title} ({inside})" if inside else title


def _criteria(used: Iterable[Definition], has_a_choice: bool) -> str:
    cited = dict.fromkeys(f"{d.criterion} ({d.source})" if d.source else d.criterion for d in used)
    if not cited:
        return ""
    subject = "The number of clusters was assessed" if has_a_choice else "That partition was scored"
    total = counted(len(cited), "criterion", "criteria")
    return f"{subject} by {total}: {series(cited, MOST_LISTED)}."


def _software(libraries: Mapping[str, str]) -> str:
    # A built-in clusterer's version is a plain count, and means nothing outside whichk.
    others = [
        f"{name} {v}" for name, v in sorted(libraries.items()) if name != "whichk" and "." in v
    ]
    version = libraries.get("whichk", __version__)
    return f"The software was whichk {version}" + (f", with {series(others)}." if others else ".")
