"""Choose the number of clusters, and keep the evidence."""

from pathlib import Path

# In a checkout the subpackages sit beside this folder, not inside it.
_root = Path(__file__).parents[1]
if not (_root / "whichk" / "runner").is_dir():
    __path__.append(str(_root))
