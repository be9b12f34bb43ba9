"""The names of the pictures and their formats, for callers that must not wait for matplotlib."""

FORMATS = ("png", "svg", "pdf")
KINDS = {
    "curves": "each criterion over k, with error bars and its pick",
    "votes": "how many criteria pick each k",
    "scatter": "the rows in two dimensions, by cluster",
    "silhouettes": "how well each row fits its cluster",
    "splits": "how clusters split as k grows",
    "stability": "the spread of each stability method's repeats",
    "consensus": "how often subsamples put two rows together; needs the criterion pac",
    "hits": "how often each criterion finds the known k, over many runs",
    "datasets": "criteria against datasets",
    "agreement": "which criteria agree with each other",
    "surrogates": "which internal measure tracks an external one",
    "axioms": "the stored verdicts of `whichk axioms`",
}
