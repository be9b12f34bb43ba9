"""Surveys, codes for "no answer", dates, and the columns that are not clustered on."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

from support import customers
from whichk.common.base import InputError
from whichk.datasets import DatasetSpec, from_python, load_like
from whichk.geometry.space import make_space

RNG = np.random.default_rng(0)
SURVEY = pd.DataFrame(RNG.integers(1, 6, (120, 3)), columns=["q1", "q2", "q3"])
SURVEY.insert(0, "respondent", np.arange(120))
MIXED = pd.DataFrame(
    {
        "pay": RNG.normal(30, 5, 30).round(2),
        "stars": RNG.integers(1, 6, 30).astype(float),
        "status": RNG.choice(["1 Married", "2 Not at all sure", "3 Single"], 30),
    }
)
HOLED = MIXED.mask(np.arange(30)[:, None] % 7 == [1, 2, 3])


def test_gowers_distance_uses_the_columns_that_both_rows_have(take):
    dataset = take(HOLED.reindex(range(31)), "gower")
    assert (dataset.kept.tolist(), dataset.input_rows) == (list(range(30)), 31)
    kinds = [(each.name, each.kind, each.stop) for each in dataset.variables]
    assert kinds == [("pay", "numeric", 1), ("stars", "ordinal", 2), ("status", "categorical", 5)]
    numbers = HOLED[["pay", "stars"]]
    rows = (numbers / (numbers.max() - numbers.min())).to_numpy()
    status = HOLED.status.map({name: i for i, name in enumerate(set(MIXED.status))}).to_numpy()
    expected = [
        np.nanmean([*abs(rows[i] - rows[j]), np.sign(abs(status[i] - status[j]))])
        for i, j in itertools.combinations(range(30), 2)
    ]
    again = load_like(HOLED, dataset.recipe).X
    assert again.tobytes() == dataset.X.tobytes()
    distances = make_space(again, "gower").condensed()
    np.testing.assert_allclose(distances, expected, atol=1e-6)
    assert len(take(HOLED, "gower", missing="drop").X) == len(HOLED.dropna())


def test_a_last_respondent_with_one_long_answer_is_no_footnote(take):
    last = pd.DataFrame({"status": ["2 Not at all sure"]})
    assert len(take(pd.concat([MIXED, last], ignore_index=True), "gower").X) == 31


def test_hamming_counts_a_category_once(take):
    cells = MIXED.to_numpy()
    expected = [(a != b).mean() for a, b in itertools.combinations(cells, 2)]
    np.testing.assert_allclose(pdist(take(MIXED, "hamming").X, "hamming"), expected)


def test_a_column_that_only_looks_like_a_category_is_another_version():
    encoded = from_python(MIXED, DatasetSpec(encode="status"))
    alike = from_python(pd.DataFrame(encoded.X, columns=encoded.columns), DatasetSpec())
    assert alike.version != encoded.version


@pytest.mark.parametrize("code", [99, -9, 999])
def test_a_likely_code_is_pointed_out_and_can_be_declared(take, code):
    coded = SURVEY.copy()
    coded.loc[[3, 8], "q2"] = code
    assert f"dataset.missing_values=[{code}]" in take(coded).notes[0] and not take(SURVEY).notes
    for setting in ([code], code, {"q*": [code]}):
        dataset = take(coded, missing_values=setting)
        assert sorted(set(range(120)) - set(dataset.kept)) == [3, 8]
        assert dataset.columns == ("q1", "q2", "q3") and dataset.ids[99] == "99"
        assert load_like(coded[2:5], dataset.recipe).kept.tolist() == [0, 2]
    assert len(take(coded, missing_values={"q1": code}).X) == 120


def test_codes_may_be_words_and_stand_in_matrices(take):
    worded = SURVEY.astype(object)
    worded.loc[:69, "q1"] = "Refused"
    assert np.isnan(take(worded, "gower", missing_values="refused").X[:, 0]).sum() == 70
    for form in (np.array, sparse.csr_array):
        given = form([[1.0, 99], [99, 2], [3, 1]])
        dataset = from_python(given, DatasetSpec(missing_values={"x2": 99}))
        assert dataset.kept.tolist() == load_like(given, dataset.recipe).kept.tolist() == [1, 2]
        assert given[0, 1] == 99
    single = np.array([[1], [-999.9], [2]], np.float32)
    assert from_python(single, DatasetSpec(missing_values=-999.9)).kept.tolist() == [0, 2]


DATES = pd.Series(pd.to_datetime(["2020-03-04", "2021-12-25", "1999-01-02"]))
DAYS = [18325, 18986, 10593]


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%Y%m%d", "%Y-%m-%dT09:30"],
)
def test_dates_become_days(take, form):
    frame = pd.DataFrame({"a": [1.5, 2, 3], "joined": DATES.dt.strftime(form)})
    dataset = take(frame, days="joined")
    assert dataset.X[:, 1].tolist() == DAYS
    assert load_like(frame[:1], dataset.recipe).X[0, 1] == DAYS[0]
    assert (dataset.features[1].values == DATES.to_numpy()).all()


def test_a_day_and_month_that_could_be_swapped_are_asked_about(take):
    frame = pd.DataFrame({"a": [1.5, 2], "joined": ["04/03/2020", "02/01/1999"]})
    with pytest.raises(InputError, match="either way round"):
        take(frame, days=True)
    assert take(frame, days=True, date_format="%d/%m/%Y").X[:, 1].tolist() == DAYS[::2]
    with pytest.raises(InputError, match="row 2 of the data has 'soon'"):
        take(frame.assign(joined=["2020-03-04", "soon"]), days="joined")


def test_the_columns_that_were_not_clustered_on(take):
    table = customers(30).assign(
        joined=pd.date_range("2020-01-01", periods=30),
        remark=[f"said thing {i}" for i in range(30)],
        order_id=np.arange(30) * 7,
    )
    table.loc[2, "spend"] = table.loc[5, "age"] = np.nan
    dataset, kept = take(table, features=["spend", "v*"], text="remark"), table.drop(2)
    age, income, region, segment, joined = dataset.others
    np.testing.assert_array_equal(age.values, kept.age)
    assert [region.levels[code] for code in region.values] == kept.region.tolist()
    assert (joined.values == kept.joined.to_numpy()).all()
    assert (income.kind, segment.kind, joined.kind) == ("number", "category", "date")
    assert dataset.texts == kept.remark.tolist()
    assert dataset.version == take(table[["customer_id", "visits", "spend"]]).version


def test_features_come_back_in_the_users_units(take):
    pay, stars, status = take(HOLED, "gower").features
    np.testing.assert_allclose(pay.values, HOLED.pay)
    np.testing.assert_array_equal(stars.values, HOLED.stars)
    assert [(*status.levels, "")[code] for code in status.values] == list(HOLED.status.fillna(""))


def test_a_negative_code_among_amounts_is_suspected_however_near(take):
    table = pd.DataFrame({"income": [120, 4500, -99, 870, 2300, 15]})
    assert "dataset.missing_values=[-99]" in take(table).notes[0]


def test_a_spreadsheets_serial_number_is_its_date(read):
    serials = read("a,joined\n1.5,36526\n2.5,45292\n4.5,45323\n", days="joined")
    dates = read("a,joined\n1.5,2000-01-01\n2.5,2024-01-01\n4.5,2024-02-01\n", days="joined")
    assert serials.X.tolist() == dates.X.tolist()
