"""Finding a row again in another version of its dataset."""

from collections import Counter
from typing import Any

from ..common.base import Indices


def places_of(ids: Any, kept: Indices) -> dict[Any, int]:
    """By id, each kept row's place in a partition. An id that several bear cannot be followed."""
    own = [ids[row] for row in kept.tolist()]
    counts = Counter(own)
    return {each: place for place, each in enumerate(own) if counts[each] == 1}
