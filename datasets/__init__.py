"""From a file, a generator or a Python object to a clean matrix."""

from .applicable import idle_settings, without_idle_settings
from .columns.attributes import Attribute
from .columns.recipe import Recipe
from .dataset import Dataset
from .folders import expand, listed_metric
from .imported.alignment import in_order_of
from .loading import OWN_METRICS, from_python, load, load_like, translated
from .preprocessing.transform import (
    PreprocessSpec,
    Transform,
    dominant_column_note,
    fit_preprocessing,
)
from .spec import DatasetSpec

__all__ = [
    "OWN_METRICS",
    "Attribute",
    "Dataset",
    "DatasetSpec",
    "PreprocessSpec",
    "Recipe",
    "Transform",
    "dominant_column_note",
    "expand",
    "fit_preprocessing",
    "from_python",
    "idle_settings",
    "in_order_of",
    "listed_metric",
    "load",
    "load_like",
    "translated",
    "without_idle_settings",
]
