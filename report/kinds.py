"""The names of the pictures and their options, for callers that must not wait for matplotlib."""

FORMATS = ("png", "svg", "pdf")
PROJECTIONS = ("auto", "linear", "neighbours")
COLOURED = ("scatter", "splits")  # which any column can colour
KINDS = {
    "curves": "each criterion over k or the swept value, with error bars and its pick",
    "votes": "how many criteria pick each k",
    "scatter": "the rows in two dimensions, by cluster",
    "silhouettes": "how well each row fits its cluster",
    "series": "each cluster's curve, where the columns are the steps of one series",
    "dendrogram": "a linkage's tree, with the criteria's picks",
    "splits": "how clusters split as k grows",
    "levels": "how the recommendation's levels nest",
    "stability": "the spread of each stability method's repeats",
    "consensus": "how often subsamples put two rows together; needs the criterion pac",
    "cdf": "the distribution of that consensus at each k",
    "delta_area": "the gain in the area under it, from each k to the next",
    "history": "each cluster's share and medians across the versions of a dataset",
    "solutions": "the distinct partitions that many runs pick, and the choices that decide them",
    "hits": "how often each criterion finds the known k, over many runs",
    "ranks": "the criteria's mean ranks, as a critical-difference diagram",
    "datasets": "criteria against datasets",
    "agreement": "which criteria agree with each other",
    "surrogates": "which internal measure tracks an external one",
    "axioms": "the stored verdicts of `whichk axioms`",
}
