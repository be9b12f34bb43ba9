"""Runs the benchmarks, and prints a Markdown table. With no names, all of them."""

import argparse
import os
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import against_peers
import breadth
import commands
import default_run
import features
import graphs
import pages
import recommendation
import reports
import segments
import series
import studies
from timing import HEADER

AVX2 = {
    "NUMBA_CPU_NAME": "znver3",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*")
    add("--real", action="append", default=[], type=Path, help="a folder of labelled sets")
    add("--surveys", type=Path, help="a folder with poLCA's carcinoma, gss82 and election as CSV")
    add("--genes", help="a labelled gene matrix for `components`")
    add("--postgres", help="the URL of an empty database for a benchmark of queries")
    add("--avx2", action="store_true", help="keep numba, numpy and OpenBLAS from using AVX-512")
    args = parser.parse_args()
    if args.avx2 and not AVX2.items() <= os.environ.items():  # each reads these as it is imported
        sys.exit(subprocess.run([sys.executable, *sys.argv], env=os.environ | AVX2).returncode)
    benchmarks = {
        "default_run": default_run.shapes,
        "embeddings": default_run.embeddings,
        "growth": default_run.growth,
        "memory": default_run.memory,
        "silhouettes": against_peers.silhouettes,
        "touching_silhouettes": default_run.silhouettes,
        "nbclust": against_peers.nbclust,
        "gap": against_peers.gap,
        "prediction_strength": against_peers.prediction_strength,
        "kmeans": against_peers.kmeans,
        "external": against_peers.external,
        "leiden": graphs.leiden_at_scale,
        "graph_recall": graphs.graph_recall,
        "hdbscan": graphs.hdbscan_at_scale,
        "warping": series.warping,
        "weighted_classes": series.weighted_classes,
        "startup": commands.startup,
        "scale": commands.scale,
        "recommendation": recommendation.timings,
        "segments": segments.in_python,
        "segment_commands": segments.on_the_command_line,
        "reports": reports.on_the_command_line,
        "components": partial(commands.components, args.genes),
        "queries": partial(commands.queries, args.postgres),
        "searches": partial(commands.searches, args.postgres),
        "page_listings": partial(pages.listings, args.postgres),
        "page_partitions": pages.partitions,
        "nights": commands.nights,
        "bundles": commands.bundles,
        "axioms": commands.axioms,
        "workers": commands.workers,
        "study": studies.thousand_runs,
        "writers": partial(studies.writers, args.postgres),
        "clusterers": breadth.clusterers,
        "mixtures": breadth.mixtures,
        "kinds": features.kinds,
        "jobs": features.jobs,
        "readers": breadth.readers,
        "measures": breadth.measures,
    }
    if args.real:
        benchmarks["real"] = partial(default_run.real, args.real)
        benchmarks["textbook"] = partial(default_run.agreement, args.real)
        benchmarks["real_graphs"] = partial(graphs.leiden_on_real_graphs, args.real[0])
    if args.surveys:
        benchmarks["latent_classes"] = partial(graphs.latent_classes, args.surveys)
    if unknown := set(args.names) - set(benchmarks):
        parser.error(f"no benchmark {unknown.pop()}; choose from {', '.join(benchmarks)}")
    warnings.simplefilter("ignore")  # the peers' own
    print(HEADER)
    for name in args.names or benchmarks:
        for row in benchmarks[name]():
            print(row, flush=True)


if __name__ == "__main__":
    main()
