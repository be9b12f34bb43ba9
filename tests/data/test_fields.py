"""Files as the tools of particular fields write them."""

import gzip
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.neighbors import kneighbors_graph

from support import blobs
from whichk.common.base import InputError
from whichk.datasets import DatasetSpec, expand, from_python, load, load_like

X = blobs(12, 5)[0].round(3)
SAMPLES = [f"s{i}" for i in range(12)]
FRAME = pd.DataFrame(X, columns=list("abcde"))
GENES = pd.DataFrame(X.T, [f"g{j}" for j in range(5)], SAMPLES)


def assert_is_x(dataset, ids=None):
    np.testing.assert_array_equal(sparse.csr_array(dataset.X).toarray(), X)
    assert ids is None or dataset.ids == ids


def test_the_positions_of_genes_are_no_samples(read):
    facts = {"Chr": 1, "Start": range(5), "End": range(9, 14), "Strand": "+", "Length": 400}
    table = pd.DataFrame(facts, GENES.index).join(GENES).rename_axis("Geneid")
    assert_is_x(read("# Program:x\n" + table.to_csv(sep="\t"), "c.txt", transpose=True), SAMPLES)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("mark", [" ", "\t"])
def test_families_and_individuals_are_ids(read, header, mark):
    ids = pd.DataFrame({"#FID": np.arange(12) * 31 + 5, "IID": np.arange(12) * 17 + 900})
    text = ids.join(FRAME).to_csv(sep=mark, index=False, header=header)
    assert_is_x(read(text, "p.eigenvec"), list(map(str, ids.IID)))


@pytest.mark.parametrize("probes", [GENES.index, range(7890000, 7890015, 3)])
def test_lines_marked_as_metadata_are_no_data(read, probes):
    above = '!Series_title\t"A, b"\n' * 150 + "\n!Sample_taxid" + '\t"9606"' * 12 + "\n!begin\n"
    table = GENES.set_axis(probes).rename_axis("ID_REF").to_csv(sep="\t")
    assert_is_x(
        read(above + table + "!series_matrix_table_end\n", "g.txt", transpose=True), SAMPLES
    )


def test_a_gcts_null_is_no_class_and_no_amount(read):
    doses = pd.DataFrame([[-666, 1, 2] * 4, ["-666", "a", "b"] * 4], ["dose", "type"], SAMPLES)
    table = pd.concat([doses, GENES]).rename_axis("id")
    table.loc["g0", "s1"] = -666
    for label, names in (("dose", ("1", "2")), ("type", ("a", "b"))):
        dataset = read("#1.3\n5\t12\t0\t2\n" + table.to_csv(sep="\t"), "g.gct", label=label)
        assert dataset.label_names == names and dataset.labels[0] == -1 and 1 not in dataset.kept


@pytest.mark.parametrize("form", [lambda row: str(row.tolist()), str])
def test_an_embedding_as_text_is_as_in_parquet(read, form):
    frame = pd.DataFrame({"n_tokens": np.arange(12) ** 2, "embedding": list(X)})
    frame.to_parquet("e.parquet")
    frame.to_json("e.jsonl", orient="records", lines=True)
    text = frame.assign(embedding=list(map(form, X))).to_csv(index=False)
    assert_is_x(dataset := read(text))
    assert_is_x(read(text, features="embedding"))
    assert read(text, features=["embedding", "n_tokens"]).X.shape == (12, 6)
    for name in ("e.parquet", "e.jsonl"):
        assert load(DatasetSpec(path=name)).version == dataset.version
        assert_is_x(load_like(name, dataset.recipe))


@pytest.mark.parametrize("columns", [["a"], ["shop", "a"]])
def test_an_index_beside_one_number(read, columns):
    dataset = read(FRAME.assign(shop="x y")[columns].to_csv())
    assert (dataset.columns, len(dataset.X)) == (("a",), 12)


@pytest.mark.parametrize("delimiter", [None, "tab", "space"])
@pytest.mark.parametrize("row", [0, 7])
def test_doubled_tabs(read, delimiter, row):
    lines = FRAME.to_csv(sep="\t", index=False, header=False).splitlines()
    lines[row] = lines[row].replace("\t", "\t\t", 2)
    assert_is_x(read("\n".join(lines), "seeds.txt", delimiter=delimiter))


def test_arff(read):
    top = "% made up\n@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in FRAME)
    body = FRAME.assign(y=["u", "v", "?"] * 4).to_csv(index=False, header=False)
    dataset = read(top + "@attribute class {u,v}\n@data\n" + body, "w.arff")
    assert_is_x(dataset)
    assert dataset.labels.tolist() == [0, 1, -1] * 4


def test_statistics_packages_and_feather():
    import pyreadstat

    FRAME.to_stata("a.dta")
    FRAME.to_feather("a.feather")
    pyreadstat.write_sav(FRAME, "a.sav")
    specs = expand(DatasetSpec(path="."))
    assert [load(spec).X.tolist() for spec in specs] == [X.tolist()] * 3


@pytest.mark.parametrize("packed", [False, True])
def test_a_10x_folder_is_one_dataset(folder, packed):
    (cells := folder / "cells").mkdir()
    io.mmwrite(cells / "matrix.mtx", sparse.coo_array(X.T))
    (cells / "barcodes.tsv").write_text("\n".join(SAMPLES))
    (cells / "features.tsv").write_text("".join(f"E{j}\tg{j}\tGene Expression\n" for j in range(5)))
    for path in list(cells.iterdir()) if packed else []:
        path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    [dataset] = map(load, expand(DatasetSpec(path="cells")))
    assert_is_x(dataset, SAMPLES)
    assert sparse.issparse(dataset.X) and dataset.columns == tuple(GENES.index)


def test_a_parquet_folder_is_one_table_unless_its_files_have_names_of_their_own(folder):
    FRAME.assign(site=np.repeat(["p", "q"], 6)).to_parquet("hive", partition_cols=["site"])
    for name, pieces in (("spark", ["part-00000", "part-00001"]), ("two", ["north", "south"])):
        (folder / name).mkdir()
        (folder / name / "_SUCCESS").touch()
        for piece, rows in zip(pieces, (FRAME[:6], FRAME[6:])):
            rows.to_parquet(f"{name}/{piece}.parquet", index=False)
    for name in ("hive", "spark"):
        assert_is_x(*map(load, expand(DatasetSpec(path=name))))
    assert [each.name for each in expand(DatasetSpec(path="two"))] == ["north", "south"]


def test_series_of_one_channel():
    assert_is_x(from_python(X[:, :, None], DatasetSpec()))
    assert_is_x(from_python(X[:, None, :], DatasetSpec()))


@pytest.mark.parametrize("names", [SAMPLES, list(range(101, 113))])
def test_distances_condensed_or_in_pairs(read, names):
    D = squareform(pdist(X))
    np.testing.assert_array_equal(from_python(pdist(X), DatasetSpec(), "precomputed").X, D)
    pairs = pd.DataFrame(itertools.combinations(names, 2), columns=["a", "b"]).assign(d=pdist(X))
    dataset = read(pairs.to_csv(index=False), metric="precomputed")
    np.testing.assert_array_equal(dataset.X, D)
    assert dataset.ids == list(map(str, names))
    with pytest.raises(InputError, match="is missing"):
        read(pairs[1:].to_csv(index=False), metric="precomputed")


def test_what_only_looks_like_a_distance_matrix(read):
    graph = kneighbors_graph(X, 2, mode="distance").toarray()
    with pytest.raises(InputError, match="neighbour graph"):
        from_python(np.maximum(graph, graph.T), DatasetSpec(), "precomputed")
    duplicates = squareform(pdist(X[[0] * 10 + [1, 2]]))
    assert from_python(duplicates, DatasetSpec(), "precomputed").X is duplicates
    triangle = "12\n" + "".join(f"s{i}" + "\t1.5" * i + "\n" for i in range(12))
    with pytest.raises(InputError, match="PHYLIP"):
        read(triangle, "d.phy", "precomputed")


def test_only_the_genes_of_a_10x_folder_are_clustered(folder):
    (cells := folder / "cells").mkdir()
    io.mmwrite(cells / "matrix.mtx", sparse.coo_array(np.hstack([X, 900 * X[:, :2]]).T))
    (cells / "barcodes.tsv").write_text("\n".join(SAMPLES))
    genes = "".join(f"E{j}\tg{j}\tGene Expression\n" for j in range(5))
    others = "A\tg1\tAntibody Capture\nH\ttag\tMultiplexing Capture\n"
    (cells / "features.tsv").write_text(genes + others)
    assert_is_x(dataset := load(DatasetSpec(path="cells")))
    assert "Antibody Capture (1), Multiplexing Capture (1)" in dataset.notes[0]
    assert_is_x(load_like("cells", dataset.recipe))
    assert_is_x(load(DatasetSpec(path="cells", ignore="tag")))
    assert load(DatasetSpec(path="cells", transpose=True)).ids == list(GENES.index)
    assert load(DatasetSpec(path="cells", features="*")).X.shape == (12, 7)


@pytest.mark.parametrize("name", ["s{}", "E. coli {}", "10{}"])
@pytest.mark.parametrize("mark", ["  ", "\t"])
@pytest.mark.parametrize("per_line", [12, 7, 11])
def test_a_square_phylip_matrix_keeps_its_names(read, name, mark, per_line):
    distances, names = squareform(pdist(X)).round(4), [name.format(i) for i in range(12)]
    lines = ["   12"]
    for title, row in zip(names, distances.astype(str)):
        lines += [mark.join([f"{title:10}", *row[:per_line]]), mark.join(["", *row[per_line:]])]
    dataset = read("\n".join(lines), "d.phy", "precomputed")
    assert (dataset.ids, dataset.X.tolist()) == (names, distances.tolist())


def test_files_of_one_stem_keep_their_endings_as_names(folder):
    for name in ("a.csv", "a.tsv", "b.csv"):
        (folder / name).write_text("1")
    assert [each.name for each in expand(DatasetSpec(path="."))] == ["a.csv", "a.tsv", "b"]


@pytest.mark.filterwarnings("ignore:Feather V1")
def test_plain_matrix_market_and_the_first_feather(folder):
    from pyarrow import feather
    from scipy.io import mmwrite

    X = np.array([[1.5, 0], [0, 2.5], [3, 4]])
    mmwrite("m.mtx", sparse.coo_array(X))
    feather.write_feather(pd.DataFrame(X, columns=["a", "b"]), "f.feather", version=1)
    assert load(DatasetSpec(path="m.mtx")).X.toarray().tolist() == X.tolist()
    assert load(DatasetSpec(path="f.feather")).X.tolist() == X.tolist()


def test_a_masked_value_is_a_blank():
    X = np.ma.masked_equal([[1.5, 2], [-9, 3], [4, 7], [5, 1]], -9)
    assert from_python(X, DatasetSpec()).kept.tolist() == [0, 2, 3]
