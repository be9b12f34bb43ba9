"""Reading again the data of stored runs, from where their specs say it is."""

from collections.abc import Iterator

from ..clusterers.choice import loaded_method
from ..common.base import InputError, Points
from ..datasets import Dataset
from ..measures.settings import k_of
from ..measures.sweep import Sweep
from ..query import listings
from ..query.sources import read_unchanged
from ..segments.data import ClusteredData
from ..storage.database import Database, Target
from ..storage.reading import load_run
from ..storage.records import RunRecord
from .planning.prepare import Prepared, prepare
from .spec.schema import parse_spec


def reread(run: RunRecord, dataset: Dataset | None = None) -> Prepared:
    """The run's data, prepared as they were. None of the spec's code is loaded."""
    settings = {key: run.request.spec[key] for key in ("preprocess", "metric")}
    dataset, spec = dataset or read_unchanged(run), parse_spec(settings)
    if not spec.preprocess.transformers:
        return prepare(dataset, spec)
    data = ClusteredData(run.dataset, run.preparation, dataset)
    if len(data.matrix_rows) < data.n:
        raise InputError(f"{data.matrix_lack} So run {run.id} cannot be prepared again.")
    return prepare(dataset, spec, done=(data.matrix(data.rows), data.transform))


def stored_sweep(db: Database, run_id: int) -> tuple[Sweep, str]:
    """A run's data and partitions, and the dataset's version."""
    with db.reading() as connection:
        run = load_run(connection, run_id)
    stored, space = run.sweep, reread(run).space()
    method = loaded_method(stored.config, space.metric)
    labels = {setting: each.labels for setting, each in stored.partitions.items()}
    ks = [k for k in set(map(k_of, labels)) if run.k_min <= k <= run.k_max]
    return Sweep(space, ks, method, stored.seed, labels), run.preparation.dataset.version


def study_datasets(db: Target, study: str) -> Iterator[tuple[Dataset, Points, str]]:
    """The last version of each dataset of a study, with its preprocessed matrix and metric."""
    database = Database(db)
    runs = listings.runs(database, study=study)
    for row in {(r["dataset"], r["preprocess"], r["metric"]): r for r in runs}.values():
        with database.reading() as connection:
            run = load_run(connection, row["run_id"])
        prepared = reread(run)
        yield prepared.dataset, prepared.X, row["metric"]
