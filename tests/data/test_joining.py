"""Columns from another file, and several reference labelings."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.common.base import InputError
from whichk.datasets import DatasetSpec, from_python, load, load_like
from whichk.geometry.space import Space
from whichk.measures.sweep import Sweep, evaluate

DATA = "id,a,b\np1,1.5,2\np2,1.1,3\np3,8.5,9\np4,8.1,7\n"
META = "id,kind,age\np4,y,40\np2,x,20\np1,x,10\np3,y,30\n"


@pytest.fixture
def joined(folder):
    def read(meta=META, data=DATA, **settings):
        (folder / "data.csv").write_text(data)
        (folder / "meta.csv").write_text(meta)
        return load(DatasetSpec(path="data.csv", join="meta.csv", **settings))

    return read


def described(dataset):
    return {each.name: each.values.tolist() for each in dataset.others}


def test_joined_columns_label_and_describe_by_id(joined, folder):
    dataset = joined(label="kind")
    assert dataset.columns == ("a", "b") and dataset.labels.tolist() == [0, 0, 1, 1]
    assert described(dataset)["age"] == [10, 20, 30, 40]
    pd.read_csv("data.csv").merge(pd.read_csv("meta.csv")).to_csv("both.csv", index=False)
    assert dataset.version == load(DatasetSpec(path="both.csv", label="kind", ignore="age")).version


def test_only_named_columns_are_clustered(joined):
    assert joined(features="a*").columns == ("a",)
    assert joined(features=["a", "age"]).X.tolist() == [[1.5, 10], [1.1, 20], [8.5, 30], [8.1, 40]]
    assert joined(features="age").X.tolist() == [[10], [20], [30], [40]]
    assert joined(encode="kind").X[:, 2:].tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]
    assert joined(features="age", missing_values={"age": [20]}).kept.tolist() == [0, 2, 3]


def test_unmatched_rows_are_noted(joined):
    dataset = joined("id,kind\np4,y\np9,x\np1,x\np3,y\n", label="kind")
    assert dataset.labels.tolist() == [0, -1, 1, 1]
    notes = " ".join(dataset.notes)
    assert "1 row of the data, such as row 2" in notes and "1 row of meta.csv" in notes


def test_skipped_rows_keep_the_others_in_place(joined):
    data = "a,b\n1.5,2\n,\n1.1,3\n8.5,9\n8.1,7\n"
    dataset = joined("kind,age\nx,1.5\nz,9.5\nx,2.5\ny,3.5\ny,4.5\n", data, label="kind")
    assert dataset.label_names == ("x", "y") and described(dataset)["age"] == [1.5, 2.5, 3.5, 4.5]


def test_new_rows_need_no_column_that_only_describes(joined):
    data = "1.5,2,0\n1.1,3,0\n8.5,9,1\n8.1,7,1\n"
    dataset = joined("age\n1.5\n99\n2.5\n3.5\n", data, label="x3", missing_values={"age": [99]})
    assert load_like("data.csv", dataset.recipe).X.tolist() == dataset.X.tolist()


def test_dates_that_never_repeat_are_no_ids(joined):
    meta = "kind,seen\nx,2024-01-13\ny,2024-01-14\ny,2024-01-15\nx,2024-01-16\n"
    assert joined(meta, label="kind").labels.tolist() == [0, 1, 1, 0]


def test_whole_ids_match_when_written_with_a_point(joined):
    meta = "id,kind\n4.0,y\n2.0,x\n1.0,x\n3.0,y\n"
    assert joined(meta, DATA.replace("p", ""), label="kind").labels.tolist() == [0, 0, 1, 1]


def test_a_total_has_no_position(joined):
    dataset = joined("kind,dose\nx,1.5\nx,2.5\ny,3.5\ny,4.5\n", DATA + "Total,19.2,21\n")
    assert described(dataset)["dose"] == [1.5, 2.5, 3.5, 4.5]


def test_each_file_has_its_own_decimal_mark(joined):
    dataset = joined("id;dose\np1;1,5\np2;2,25\np3;3,5\np4;4,125\n")
    assert described(dataset)["dose"] == [1.5, 2.25, 3.5, 4.125]


@pytest.mark.parametrize(
    ("meta", "settings", "message"),
    [
        (META + "p1,y,50\n", {}, "'p1' names more than one"),
        (META.replace("p", "q"), {}, "no row for 4 of the data's"),
        ("kind,dose\nx,1.5\nx,2.5\ny,3.5\n", {}, "has 3 rows, but the data has 4"),
        (DATA, {}, "no column that the data lack"),
        (META, {"label": "kinds"}, "kind"),
        (META, {"label": "kind", "features": ["a", "kind"]}, "cannot be both"),
    ],
)
def test_what_cannot_be_joined_is_refused(joined, meta, settings, message):
    with pytest.raises(InputError, match=message):
        joined(meta, **settings)


def test_files_of_bare_labels_join_a_sparse_matrix_by_position(folder):
    (folder / "x.labels0").write_text("1\n1\n2\n2\n3\n3\n")
    (folder / "x.labels1").write_text("low\nlow\nlow\nlow\nhigh\nhigh\n")
    spec = DatasetSpec(join=["x.labels0", "x.labels1"], label="*labels*")
    dataset = from_python(sparse.eye_array(6), spec)
    assert dataset.references.tolist() == [[0, 0, 1, 1, 2, 2], [1, 1, 1, 1, 0, 0]]
    assert dataset.true_k == (3, 2)


def test_every_labeling_is_part_of_the_version():
    table = pd.DataFrame({"x": [0.5, 1, 5, 6], "a": list("uuvv"), "b": list("uvww")})

    def version(label):
        return from_python(table, DatasetSpec(label=label)).version

    assert version("a") == version(["a"])
    assert len({version("a"), version(["a", "b"]), version(["b", "a"])}) == 3


def test_a_distance_takes_the_nearest_labeling():
    truth = np.int32([[0, 0, 1, 1, 2, 2], [0, 0, 0, 0, 1, 1]])
    sweep = Sweep(Space(np.eye(6)), [2, 3], labels={3: truth[0], 2: truth[1]}, truth=truth)
    found = evaluate(sweep, "variation_of_information")
    assert [each.value for each in found.values()] == pytest.approx([0, 0])


def test_a_study_with_joined_labelings(cli, folder):
    rng, fine = np.random.default_rng(0), np.arange(60) % 4
    X = np.array([[0, 0], [0, 9], [50, 0], [50, 9]])[fine] + rng.normal(size=(60, 2))
    ids = [f"s{i}" for i in range(60)]
    (lab := folder / "lab").mkdir()
    pd.DataFrame({"id": ids, "a": X[:, 0], "b": X[:, 1]}).to_csv(lab / "data.csv", index=False)
    meta = pd.DataFrame({"id": ids, "fine": fine, "coarse": fine // 2})[::-1]
    meta.to_csv(lab / "meta.csv", index=False)
    (lab / "spec.yaml").write_text(
        "dataset: {path: data.csv, join: meta.csv, label: [fine, coarse]}\n"
        "study: s\ncriteria: [silhouette]\nk: {max: 5}\nrecommend: false\n"
    )
    assert "4 or 2" in cli("run", "lab/spec.yaml", "db=r.db").out
    results = whichk.Results("r.db")
    scores = results.scores().query("measure == 'adjusted_rand'").set_index("k")["value"]
    for k in (2, 3, 4, 5):
        labels = results.labels(k=k)["cluster"]
        best = max(adjusted_rand_score(each, labels) for each in (fine, fine // 2))
        assert scores[k] == pytest.approx(best)
    cli("export", "s", "--with-data", "-o", "s.zip", "--db", "r.db")
    assert "data/meta.csv" in zipfile.ZipFile("s.zip").namelist()
    meta.assign(coarse=fine % 2).to_csv(lab / "meta.csv", index=False)
    assert "meta.csv has changed" in cli("labels", "--db", "r.db", status=2).err
    cli("reproduce", "s.zip")


def test_a_row_without_a_match_takes_no_other_rows_number(joined):
    ages = described(joined(meta="id,age\np4,40.5\np1,10.5\np3,30.5\n"))["age"]
    np.testing.assert_equal(ages, [10.5, np.nan, 30.5, 40.5])


def test_a_joined_column_never_replaces_the_datas_own(joined):
    dataset = joined(meta="id,a,age\np1,9,10\np2,9,20\np3,9,30\np4,9,40\n")
    assert dataset.X[:, 0].tolist() == [1.5, 1.1, 8.5, 8.1]
    assert any(note.startswith("Left out a of meta.csv") for note in dataset.notes)
