"""Choose the number of clusters, and keep the evidence."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

# In a checkout the subpackages sit beside this folder, not inside it.
_root = Path(__file__).parents[1]
if not (_root / "whichk" / "runner").is_dir():
    __path__.append(str(_root))

__version__ = "0.1.0"

# Imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "AutoCluster": "runner.recommendation.estimator",
    "ComponentClustering": "runner.clusterers.components.estimator",
    "InputError": "measures.base",
    "Partition": "measures.partition",
    "Results": "storage.results",
    "Score": "measures.base",
    "Selection": "runner.selection",
    "Undefined": "measures.base",
    "agreement": "runner.agreement",
    "check_axioms": "runner.axioms",
    "plot": "report.api",
    "recommend": "runner.recommendation.api",
    "register_measure": "measures.registry",
    "replay": "runner.axioms",
    "score": "runner.api",
    "select_k": "runner.api",
    "write_report": "report.api",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from .measures.base import InputError as InputError
    from .measures.base import Score as Score
    from .measures.base import Undefined as Undefined
    from .measures.partition import Partition as Partition
    from .measures.registry import register_measure as register_measure
    from .report.api import plot as plot
    from .report.api import write_report as write_report
    from .runner.agreement import agreement as agreement
    from .runner.api import score as score
    from .runner.api import select_k as select_k
    from .runner.axioms import check_axioms as check_axioms
    from .runner.axioms import replay as replay
    from .runner.clusterers.components.estimator import ComponentClustering as ComponentClustering
    from .runner.recommendation.api import recommend as recommend
    from .runner.recommendation.estimator import AutoCluster as AutoCluster
    from .runner.selection import Selection as Selection
    from .storage.results import Results as Results


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whichk' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
