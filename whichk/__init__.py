"""Choose the number of clusters, and keep the evidence."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

# In a checkout the subpackages sit beside this folder. The links to them in it serve editors and
# type checkers; Python takes the real paths, which tracebacks and coverage then show.
_root = Path(__file__).parents[1]
if (_root / "pyproject.toml").is_file() and (_root / "measures").is_dir():
    __path__.insert(0, str(_root))

__version__ = "0.3.0"

# Imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "AutoCluster": "runner.api.estimator",
    "ComponentClustering": "clusterers.components.estimator",
    "InputError": "common.base",
    "Level": "recommendation.result",
    "Partition": "measures.partition",
    "Recommendation": "runner.api.recommend",
    "Results": "query.results",
    "SavedClustering": "runner.api.saved",
    "Score": "common.base",
    "Selection": "runner.api.selection",
    "StorageError": "common.base",
    "Undefined": "common.base",
    "agreement": "runner.api.agreement",
    "check_axioms": "runner.api.axioms",
    "consensus": "report.consensus",
    "load": "runner.api.saved",
    "plot": "report.api",
    "recommend": "runner.api.recommend",
    "register_clusterer": "clusterers.registry",
    "register_generator": "datasets.generators",
    "register_measure": "measures.registry",
    "replay": "runner.api.axioms",
    "score": "runner.api.functions",
    "select_k": "runner.api.functions",
    "write_report": "report.api",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from .clusterers.components.estimator import ComponentClustering as ComponentClustering
    from .clusterers.registry import register_clusterer as register_clusterer
    from .common.base import InputError as InputError
    from .common.base import Score as Score
    from .common.base import StorageError as StorageError
    from .common.base import Undefined as Undefined
    from .datasets.generators import register_generator as register_generator
    from .measures.partition import Partition as Partition
    from .measures.registry import register_measure as register_measure
    from .query.results import Results as Results
    from .recommendation.result import Level as Level
    from .report.api import plot as plot
    from .report.api import write_report as write_report
    from .report.consensus import consensus as consensus
    from .runner.api.agreement import agreement as agreement
    from .runner.api.axioms import check_axioms as check_axioms
    from .runner.api.axioms import replay as replay
    from .runner.api.estimator import AutoCluster as AutoCluster
    from .runner.api.functions import score as score
    from .runner.api.functions import select_k as select_k
    from .runner.api.recommend import Recommendation as Recommendation
    from .runner.api.recommend import recommend as recommend
    from .runner.api.saved import SavedClustering as SavedClustering
    from .runner.api.saved import load as load
    from .runner.api.selection import Selection as Selection


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whichk' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
