"""Runs the benchmarks, and prints a Markdown table. With no names, all of them."""

import argparse
import warnings
from functools import partial

import against_peers
import breadth
import commands
from timing import HEADER


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--genes", help="a labelled gene matrix for `components`")
    parser.add_argument("--postgres", help="the URL of an empty database for `queries`")
    args = parser.parse_args()
    benchmarks = {
        "silhouettes": against_peers.silhouettes,
        "nbclust": against_peers.nbclust,
        "gap": against_peers.gap,
        "prediction_strength": against_peers.prediction_strength,
        "kmeans": against_peers.kmeans,
        "external": against_peers.external,
        "startup": commands.startup,
        "scale": commands.scale,
        "recommendation": commands.recommendation,
        "components": partial(commands.components, args.genes),
        "queries": partial(commands.queries, args.postgres),
        "axioms": commands.axioms,
        "workers": commands.workers,
        "clusterers": breadth.clusterers,
        "readers": breadth.readers,
        "measures": breadth.measures,
    }
    if unknown := set(args.names) - set(benchmarks):
        parser.error(f"no benchmark {unknown.pop()}; choose from {', '.join(benchmarks)}")
    warnings.simplefilter("ignore")  # the peers' own
    print(HEADER)
    for name in args.names or benchmarks:
        for row in benchmarks[name]():
            print(row, flush=True)


if __name__ == "__main__":
    main()
