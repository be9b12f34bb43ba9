"""New batches with their drift, and the file that places them."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

import whichk
from support import blobs, customers

JSON = "--format", "json"
RUN = "run", "c.csv", "criteria=[]", "k=4", "dataset.label=false"
NUMBERS = ["age", "income", "visits", "spend"]
RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def later(cli):
    """More customers of the kind that were clustered."""
    table = customers(1200)
    table[:600].to_csv("c.csv", index=False)
    cli(*RUN, "recommend=false", "preprocess.steps=[log,standardize]", "dataset.missing=impute")
    cli("name", "New", "Loyal", "Lapsed", "Rare")
    return table[600:].reset_index(drop=True)


def notes_on(batch):
    return " ".join(whichk.Results().labels(assign=batch).attrs["notes"])


def test_ordinary_batches_of_any_size_raise_no_alarm(later):
    for seed, size in enumerate([1, 2, 3, 5, 10, 20, 50, 100, 600] * 3):
        assert "against" not in notes_on(later.sample(size, random_state=seed))


def test_each_kind_of_drift_is_named(later):
    thousands = notes_on(later.assign(income=later.income / 1000))
    assert "original's: income (median 0.0" in thousands and "age (" not in thousands
    tail = later.assign(spend=later.spend.mask(later.index % 10 == 0, 9999))
    assert "spend (above" in notes_on(tail)
    blanks = later.assign(visits=later.visits.mask(later.index % 5 == 0))
    assert "Blanks unlike the original's: visits (20%, against 0%)" in notes_on(blanks)
    assert "shifted: Rare (0%, against 25%)." in notes_on(later.query("segment != 'rare'"))


@pytest.mark.parametrize(
    ("cell", "shown"), [("soon", "'soon'"), ("inf", "inf"), ("-3", "-3"), ("5%", "'5%'")]
)
def test_a_bad_value_costs_its_row_alone(cli, later, cell, shown):
    expected = whichk.Results().labels(assign=later).cluster.astype(object).tolist()
    later.astype(str).assign(age=lambda t: t.age.mask(t.index == 7, cell)).to_csv(
        "n.csv", index=False
    )
    placed = cli("labels", "--assign", "n.csv", *JSON)
    assert [each["cluster"] for each in placed.records] == [*expected[:7], None, *expected[8:]]
    assert f"age is {shown} in row 8" in placed.err


def test_a_column_of_bad_values_is_refused(later):
    for cell, words in ("soon", "should hold numbers"), (-1, "go down to -1"):
        with pytest.raises(whichk.InputError, match=words):
            notes_on(later.assign(age=cell))


@pytest.mark.parametrize(
    "settings",
    [
        ["preprocess.steps=[log,standardize,pca]"],
        ["recommend=false", "clusterer=average", "k=9"],
        ["recommend=false", "clusterer=latent_class"],
        ["metric=gower"],
        ["store_rows=false"],
        ["recommend=false", "partitions=segment"],
    ],
)
def test_the_file_gives_the_labels_of_assign_in_an_empty_folder(cli, folder, monkeypatch, settings):
    table = customers(400).assign(age=lambda t: t.age + np.arange(400) % 29)
    table = table.assign(job=[f"secret {i % 7}" for i in range(400)])
    table[:300].to_csv("c.csv", index=False)
    cli(*RUN, "dataset.ignore=job", *settings)
    cli("name", f"{cli('labels', *JSON).records[0]['cluster']}=First")
    (folder / "empty").mkdir()
    table.to_csv("empty/all.csv", index=False)
    expected = cli("labels", "--assign", "empty/all.csv", "--details", *JSON).records
    cli("save", "-o", "empty/s.whichk")
    monkeypatch.chdir("empty")
    assert (
        cli("labels", "--db", "s.whichk", "--assign", "all.csv", "--details", *JSON).records
        == expected
    )
    saved = whichk.load("s.whichk")
    labels, shares = saved.predict(table), saved.predict_proba(table)
    assert labels.tolist() == [each["cluster"] for each in expected]
    assert [saved.clusters[c] for c in shares.argmax(axis=1)] == labels.tolist()
    assert list(saved.details(table).certainty) == pytest.approx(shares.max(axis=1), abs=1e-4)
    assert saved.predict(table.iloc[5].to_dict()).tolist() == [labels[5]]
    with zipfile.ZipFile("s.whichk") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"secret" not in content and b'"1001"' not in content


def test_it_says_whether_it_holds_rows():
    def stored_numbers(path):
        return np.load(path)["assigner/exemplars"].ravel()

    assert whichk.recommend(X := blobs()[0]).save("blobs.whichk") == []
    assert len(stored_numbers("blobs.whichk")) <= 3 * X.shape[1]
    turns = np.arange(200) * np.pi / 100
    rings = np.column_stack([np.cos(turns), np.sin(turns)]) * np.tile([[1], [5]], (100, 1))
    [said] = whichk.select_k(rings, [2], clusterer="single", criteria=[]).save("rings.whichk")
    assert "values of 200 rows" in said and np.isin(rings, stored_numbers("rings.whichk")).all()


def test_one_row_may_have_a_blank_or_be_a_vector(cli, later):
    cli("save")
    row = later.iloc[0].to_dict()
    assert whichk.load("segments.whichk").details(row | {"age": None}).name.item() == "New"
    vectors = pd.DataFrame({"embedding": list(X := blobs(60, 5)[0])})
    whichk.select_k(vectors, [3], clusterer="single", criteria=[]).save("e.whichk")
    assert whichk.load("e.whichk").predict({"embedding": X[1]}).tolist() == [1]


def test_sparse_rows_are_saved():
    X = sparse.csr_array(np.eye(3)[np.arange(60) % 3].repeat(5, axis=1) * np.arange(1, 61)[:, None])
    found = whichk.select_k(X, [3], metric="cosine", clusterer="average", criteria=[])
    found.save("s.whichk")
    assert whichk.load("s.whichk").predict(X).tolist() == found.labels().tolist()


def test_what_cannot_be_saved_or_read_is_refused(cli, later):
    X = later[NUMBERS]
    with pytest.raises(whichk.InputError, match="never runs code"):
        whichk.select_k(X, [2], criteria=[], preprocess=Normalizer()).save("s.whichk")
    assert "end its name in .whichk" in cli("save", "-o", "c.csv", status=2).err
    shutil.copy("whichk.db", "db.whichk")
    assert "not replace" in cli("save", "-o", "db.whichk", status=2).err
    cli("save")
    assert "leave out --k" in cli("labels", "--db", "segments.whichk", "--k", 3, status=2).err
    with zipfile.ZipFile("segments.whichk") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}]), allow_pickle=True)
    newer = json.dumps(json.loads(members["segments.json"]) | {"format": 2})
    for change, words in [
        ({"assigner/labels.npy": pickled.getvalue()}, "damaged"),
        ({"segments.json": newer}, "Upgrade"),
        ({"segments.json": "{"}, "damaged"),
    ]:
        with zipfile.ZipFile("other.whichk", "w") as archive:
            for name, content in (members | change).items():
                archive.writestr(name, content)
        with pytest.raises(whichk.InputError, match=words):
            whichk.load("other.whichk")


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.whichk")), ids=lambda path: path.stem)
def test_released_files_place_rows_as_they_did(path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    found = whichk.load(path).details(expected)
    assert list(found.cluster) == list(expected.cluster) and list(found.name) == list(expected.name)
    assert list(found.certainty) == pytest.approx(list(expected.certainty), abs=1e-3)
    assert list(found.outlier) == list(expected.outlier)


def test_a_pipeline_describes_clusters_by_the_columns_names():
    steps = make_pipeline(StandardScaler(), whichk.AutoCluster()).set_output(transform="pandas")
    fitted = steps.fit(table := customers()[NUMBERS])
    assert set(fitted[-1].recommendation_.profile(view="columns").column) == set(NUMBERS)
    assert fitted.predict(table).tolist() == fitted[-1].labels_.tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [pl.DataFrame, pl.LazyFrame])
def test_polars_frames_give_what_pandas_ones_do(form):
    table = customers().assign(age=lambda t: t.age.mask(t.index == 3))
    frame = form(table.astype(object).where(table.notna(), None).to_dict("list"))
    found, expected = whichk.recommend(frame), whichk.recommend(table)
    pd.testing.assert_frame_equal(found.details(assign=frame), expected.details(assign=table))
    assert whichk.select_k(frame, partitions="segment", criteria="silhouette").picks
    found.save("s.whichk")
    assert whichk.load("s.whichk").predict(frame).tolist() == expected.labels.tolist()
    numbers = frame.select(NUMBERS[1:])
    assert len(set(whichk.AutoCluster([4]).fit(numbers).predict(numbers))) == 4


def test_results_save_the_file_that_the_command_saves(cli):
    cli("run", "k=3", "criteria=[]", "recommend=false")
    cli("save", "-o", "typed.whichk")
    whichk.Results().save("called.whichk")
    assert Path("called.whichk").read_bytes() == Path("typed.whichk").read_bytes()


def test_latent_classes_without_rows_still_place_them():
    rng, truth = np.random.default_rng(0), np.arange(600) % 2
    table = pd.DataFrame(np.where(rng.random((600, 9)) < 0.1 + 0.8 * truth[:, None], "u", "v"))
    table.add_prefix("q").to_csv("t.csv", index=False)
    settings = {"metric": "gower", "clusterer": "latent_class", "store_rows": False}
    found = whichk.select_k("t.csv", 2, criteria=[], db="whichk.db", **settings)
    placed = whichk.Results().labels(assign="t.csv")["cluster"]
    assert placed.tolist() == found.labels().tolist()
