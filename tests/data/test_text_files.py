"""A table saved in any ordinary way is the same dataset, or is refused with the cause."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from support import customers
from whichk.common.base import InputError
from whichk.datasets import DatasetSpec, from_python, load

TABLE = customers(40).assign(spend=lambda t: (t.spend * 100 + 0.25).round(2))
TABLE["segment"] = TABLE.segment.replace({"loyal": "fidèle", "lapsed": "égaré"})
FEATURES = ["age", "income", "visits", "spend"]


def text(table=TABLE, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n", **options})


def spend_as(form, **marks):
    swap = str.maketrans({",": marks.get("thousands", ","), ".": marks.get("decimal", ".")})
    return TABLE.assign(spend=[form.format(value).translate(swap) for value in TABLE.spend])


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("table.csv", content)
        archive.writestr("__MACOSX/._table.csv", "junk")
    return buffer.getvalue()


CLEAN = text()
HEADER, BODY = CLEAN.split("\n", 1)
SAME = {
    "title": "Customers, 2024\n\n" + CLEAN,
    "padded title": "Customers,,,,,,\n,,,,,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,40\n" + CLEAN,
    "comments": "# made by hand\n# twice\n" + CLEAN,
    "group names": ",person,,shop,,,\n" + CLEAN,
    "units": HEADER + "\n,years,k€,per year,€,,\n" + BODY,
    "dashes for units": HEADER + "\n,-,-,-,-,,\n" + BODY,
    "empty rows": CLEAN.replace("\n1005", "\n\n,,,,,,\n  \n1005") + "\n\n,,,,,,\n",
    "totals": CLEAN + "Total,{:.2f},{:.2f},{:.2f},{:.2f},,\n".format(*TABLE[FEATURES].sum()),
    "footnote": CLEAN + "\nSource: our shop\n",
    "tabs": text(sep="\t"),
    "pipes": text(sep="|"),
    "spaces": TABLE.to_string(index=False),
    "semicolons": text(sep=";"),
    "separator line": "sep=;\n" + text(sep=";"),
    "decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "thousands commas": text(spend_as("{:,}")),
    "thousands points": text(spend_as("{:,}", thousands=".", decimal=","), sep=";", decimal=","),
    "thousands spaces": text(spend_as("{:,}", thousands="\xa0", decimal=","), sep=";", decimal=","),
    "currency": text(spend_as("${:,}")),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "padded cells": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": text(sep="\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("è", "e\u0300", 1),
}

MORE_ROWS = ("units", "dashes for units", "empty rows", "totals", "footnote")


@pytest.mark.parametrize("way", SAME)
def test_ordinary_ways_of_saving_give_the_same_dataset(read, way):
    dataset = read(SAME[way], label="Segment")
    np.testing.assert_array_equal(dataset.X, TABLE[FEATURES])
    clean = from_python(TABLE, DatasetSpec(label="segment"))
    assert [dataset.ids[row] for row in dataset.kept] == clean.ids
    assert dataset.version == clean.version or way in MORE_ROWS


@pytest.mark.parametrize(
    "suffix, pack",
    [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)],
)
@pytest.mark.parametrize("way", ["title", "empty rows", "windows"])
def test_compressed(read, suffix, pack, way):
    content = SAME[way] if isinstance(SAME[way], bytes) else SAME[way].encode()
    dataset = read(pack(content), f"shop.v2.CSV.{suffix}")
    assert (dataset.name, dataset.version) == ("shop.v2", read(content).version)


def test_any_path_works(read):
    assert read(CLEAN, "données [v=2], final (1).csv").name == "données [v=2], final (1)"


@pytest.mark.parametrize("title", ["", "My measurements\n"])
def test_no_header(read, title):
    dataset = read(title + text(TABLE[[*FEATURES, "segment"]], header=False), label="x5")
    np.testing.assert_array_equal(dataset.X, TABLE[FEATURES])
    assert dataset.true_k == (4,)


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [2019, 2020, 2021, 2022]])
@pytest.mark.parametrize("index", [False, True])
def test_numbers_as_column_names(read, names, index):
    dataset = read(text(TABLE[FEATURES].set_axis(names, axis=1), index=index))
    np.testing.assert_array_equal(dataset.X, TABLE[FEATURES])


def test_small_whole_numbers_are_data_unless_told(read):
    assert read("1,2,3\n3,1,2\n2,2,5\n").X.shape == (3, 3)
    assert read("1,2,3\n3,1,2\n2,2,5\n", header=True).columns == ("1", "2", "3")
    assert read("a,b\nc,d\n1,2\n4,3\n", header=2).columns == ("c", "d")


def test_numpy_writes_its_header_as_a_comment(read):
    assert read("# a b\n1.5 2\n3 4\n", "numpy.txt").columns == ("a", "b")


def test_far_more_columns_than_rows(read):
    X = np.random.default_rng(0).normal(size=(3, 20_000)).round(2)
    np.testing.assert_array_equal(read(text(pd.DataFrame(X).add_prefix("g"))).X, X)


def test_one_column(read):
    assert read("height\n1.5\n1.7\n1.6\n").X.tolist() == [[1.5], [1.7], [1.6]]
    assert read("1.5\n1.7\n").X.tolist() == [[1.5], [1.7]]
    with pytest.raises(InputError, match="one number or two"):
        read("height\n1,5\n1,7\n2,6\n")
    assert read("height\n1,5\n1,7\n2,6\n1,25\n", delimiter=";").X[3, 0] == 1.25


def test_r_leaves_the_row_names_out_of_the_header(read):
    dataset = read('"a" "b"\n"1" 0.5 2\n"2" 1.5 7\n"4" 2.5 1\n', "r.txt")
    assert (dataset.columns, dataset.ids) == (("a", "b"), ["1", "2", "4"])


def test_an_ambiguous_mark_is_asked_about(read):
    content = "a;b\n1,234;7\n2,500;3\n950;4\n"
    with pytest.raises(InputError, match="'a'.*1,234.*row 1.*dataset.decimal"):
        read(content)
    assert read(content, decimal="comma").X[0, 0] == 1.234
    assert read(content, decimal="point").X[0, 0] == 1234
    assert read("a;b\n1.234;7,5\n2.500;3\n950;4\n").X[0].tolist() == [1234, 7.5]


def test_percentages_truth_values_and_accountants_negatives(read):
    dataset = read("a,b,c\n50%,TRUE,(1.5)\n25%,false,−2\n")
    assert dataset.X.tolist() == [[0.5, 1, -1.5], [0.25, 0, -2]]


@pytest.mark.parametrize("row", [1, 2, 40, 3000])
@pytest.mark.parametrize("value", ["twelve", "inf", "-Infinity"])
def test_a_stray_word_or_infinity_is_named(read, row, value):
    table = customers(max(40, row)).astype({"income": object})
    table.loc[row - 1, "income"] = value
    with pytest.raises(InputError) as error:
        read(text(table))
    assert all(
        part in str(error.value) for part in ("'income'", f"row {row:,} ", value[:4].lower())
    )


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n5,6\n7,8,9\n2,1\n", "Line 5 has 3 fields"),
        ('a,b,c\n1.5,2,"open\n3,4,x\n5,6,y\n', "quote before 'open' is not closed"),
        ("s,400.5,402\na,0.1,0.5\nb,0.3,0.1\nc,0.2,0.7\n", "Line 1 could be column names or data"),
        ("n,a,b\nbob,oops,\nal,1,2\ncy,3,4\n", "row 1 of the data has 'oops'"),
        ("a,b\nx,y\nz,y\n", "No column of numbers"),
        (bytes(range(256)) * 9, "encoding|No column|fields"),
    ],
)
def test_unusable_files_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_accents_far_down_a_large_file(read):
    content = "a,b,label\n" + "1.5,2.5,plain\n" * 90_000 + "2.5,1.5,café\n"
    for encoding in ("utf-8", "cp1252"):
        assert read(content.encode(encoding)).label_names == ("café", "plain")


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    arrays(float, st.tuples(st.integers(1, 4), st.integers(2, 4)), elements=st.floats(-1e20, 1e20)),
    st.sampled_from([",", "\t"]),
)
def test_numbers_are_read_exactly(read, X, delimiter):
    frame = pd.DataFrame(X).add_prefix("v")
    np.testing.assert_array_equal(read(text(frame, sep=delimiter)).X, X)


def test_other_encodings_on_request(read):
    content = "возраст,доход\n1.5,2\n3,4\n".encode("cp1251")
    assert "dataset.encoding" in read(content).notes[0]
    assert read(content, encoding="cp1251").columns == ("возраст", "доход")


def test_a_mark_in_every_rows_text_is_no_delimiter(folder):
    (folder / "t.csv").write_text(
        "a,b,comment\n" + "".join(f"{i}.5,{i * i},big; old\n" for i in range(9))
    )
    assert load(DatasetSpec(path=str(folder / "t.csv"), id=False)).columns == ("a", "b")
