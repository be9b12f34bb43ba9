"""The words that set each cluster's texts apart."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from ...common.base import Indices, Labels

MOST_TERMS = 8
LONGEST_TEXT = 2_000  # characters that are read of each
# Without what follows an apostrophe, and without "don't" and the like, which would leave "don".
WORD = re.compile(r"(?<![\w'’])[^\W\d_]{2,}+(?!['’]t\b)")
# scikit-learn's stop words include these, though they can be just what a text is about.
SUBJECTS = {"amount", "bill", "call", "due", "empty", "fire", "interest", "name", "system", "top"}


def distinctive_terms(texts: Sequence[str], labels: Labels, fewest: Indices) -> list[list[str]]:
    """For each cluster, words that many of its texts have and few others do.

    A word must be in `fewest` of the cluster's texts, and in two at least.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    # Other languages' are kept down by being common in every cluster.
    stop_words = (ENGLISH_STOP_WORDS | {"did", "does"}) - SUBJECTS
    counts, overall = [Counter[str]() for _ in fewest], Counter[str]()
    for text, label in zip(texts, labels.tolist()):
        words = set(WORD.findall(text[:LONGEST_TEXT].lower())) - stop_words
        overall.update(words)
        if label >= 0:
            counts[label].update(words)
    sizes = Counter(labels.tolist())

    def terms(cluster: int) -> list[str]:
        # Each word's term in the Kullback-Leibler divergence of the cluster's texts from all texts.
        scores = {
            word: count * math.log(count / sizes[cluster] * len(texts) / overall[word])
            for word, count in counts[cluster].items()
            if count >= max(fewest[cluster], 2)
        }
        ranked = sorted(scores, key=lambda word: (-scores[word], word))
        return [word for word in ranked[:MOST_TERMS] if scores[word] > 0]

    return [terms(cluster) for cluster in range(len(fewest))]
