import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import PowerTransformer, StandardScaler, normalize

from support import ROOT
from whichk.common.base import InputError
from whichk.datasets import PreprocessSpec, Transform, dominant_column_note, fit_preprocessing
from whichk.datasets.preprocessing.steps import STEPS
from whichk.geometry.variables import Variable


def counts(n=40, m=8):
    X = np.random.default_rng(0).poisson(np.linspace(0.5, 3, m), (n, m)).astype(float)
    X.flags.writeable = False
    return X


THREE_AXES = {"name": "pca", "components": 3}
EXPECTED = {
    "standardize": StandardScaler().fit_transform,
    "log": np.log1p,
    "unit": normalize,
    "arcsinh": lambda X: np.log(X / 5 + np.sqrt((X / 5) ** 2 + 1)),
    "library_size": lambda X: normalize(X, "l1") * np.median(X.sum(axis=1)),
    "most_variable": lambda X: X,
    "pca": PCA(3, svd_solver="full").fit_transform,
}


@pytest.mark.parametrize("step", EXPECTED)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(40, 8), (10, 50)])
def test_steps_give_scikit_learns_distances(step, form, shape):
    X = counts(*shape)
    result, _ = fit_preprocessing(
        form(X), PreprocessSpec([THREE_AXES if step == "pca" else step]), "euclidean"
    )
    assert sparse.issparse(result) == (form is sparse.csr_array and step != "pca")
    dense = result.toarray() if sparse.issparse(result) else result
    np.testing.assert_allclose(pdist(dense), pdist(EXPECTED[step](X)), atol=1e-9)


def test_the_largest_loading_of_each_principal_axis_is_positive():
    X = counts()
    result, _ = fit_preprocessing(X, PreprocessSpec([{"name": "pca", "components": 8}]))
    axes = np.linalg.lstsq(X - X.mean(axis=0), result, rcond=None)[0]
    assert (axes.max(axis=0) > -axes.min(axis=0)).all()


def test_a_constant_column_stays_constant():
    X = np.column_stack([counts()[:30, 0], np.full(30, 0.1)])
    assert np.abs(fit_preprocessing(X, PreprocessSpec(["standardize"]))[0][:, 1]).max() < 1e-12


@pytest.mark.parametrize("steps", [[], ["log", "standardise", THREE_AXES, "unit"]])
def test_a_saved_transform_places_new_rows(tmp_path, steps):
    result, transform = fit_preprocessing(counts(), PreprocessSpec(steps), "euclidean")
    np.savez(tmp_path / "t.npz", **transform.to_arrays())
    with np.load(tmp_path / "t.npz", allow_pickle=False) as arrays:
        np.testing.assert_allclose(Transform.from_arrays(arrays).apply(counts()[:1]), result[:1])


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_steps_by_hand(form):
    X = np.array([[0.0, 1, 5], [0, 2, 5], [0, 3, 6], [0, 4, 6], [9, 100, 6]])

    def after(step, **options):
        return dense(fit_preprocessing(form(X), PreprocessSpec([step], **options))[0]).T.tolist()

    assert after("median_centre") == [[0, 0, 0, 0, 9], [-2, -1, 0, 1, 97], [-1, -1, 0, 0, 0]]
    assert after("clip", quantile=0.25) == [[0, 0, 0, 0, 9], [2, 2, 3, 4, 4], [5, 5, 6, 6, 6]]
    assert after("most_variable", top=2) == X.T[:2].tolist()
    assert after("most_variable", top=1, columns=["x1", "x3"]) == X.T[:2].tolist()
    np.testing.assert_allclose(np.sum(after("library_size", total=10), axis=0), 10)


def test_the_power_transform_is_scikit_learns():
    X = np.random.default_rng(0).lognormal(size=(200, 3)) * [1, -3, 50] - [1, -2, 20]
    result = fit_preprocessing(X, PreprocessSpec(["yeo_johnson"]))[0]
    np.testing.assert_allclose(result, PowerTransformer().fit_transform(X), atol=1e-4)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_every_step_keeps_to_its_columns_and_is_replayed(step, form):
    X, names = counts(m=5), ["age", "CD3", "size", "CD4", "CD8"]
    spec = PreprocessSpec([step], columns="cd*")
    result, transform = fit_preprocessing(form(X), spec, columns=names)
    alone = fit_preprocessing(form(X[:, [1, 3, 4]]), PreprocessSpec([step]))[0]
    is_other = np.isin(transform.columns(names), ["age", "size"])
    np.testing.assert_array_equal(dense(result)[:, is_other], X[:, [0, 2]])
    np.testing.assert_allclose(dense(result)[:, ~is_other], dense(alone), atol=1e-12)
    replayed = Transform.from_arrays(transform.to_arrays()).apply(form(X[:2]))
    np.testing.assert_allclose(dense(replayed), dense(result)[:2], atol=1e-12)
    assert spec.titles()[0].endswith("(in cd*)")
    assert (ROOT / "conf" / "preprocess" / f"{step}.yaml").read_text() == f"steps: [{step}]\n"


def test_variables_follow_their_columns():
    X = counts(m=4) * [1e-3, 1, 1, 1]
    a, b, c = (
        Variable("a", "numeric", 0, 1),
        Variable("b", "categorical", 1, 3),
        Variable("c", "ordinal", 3, 4),
    )

    def after(*steps):
        return fit_preprocessing(X, PreprocessSpec(list(steps)))[1].variables([a, b, c])

    assert after() == (a, b, c) and after("pca") == ()
    assert after({"name": "log", "columns": "x4"}) == (a, b, Variable("c", "numeric", 3, 4))
    assert after({"name": "most_variable", "top": 3}) == (
        Variable("b", "categorical", 0, 2),
        Variable("c", "ordinal", 2, 3),
    )


def test_every_setting_changes_the_name():
    steps = ["library_size", "arcsinh", "clip", "most_variable", "pca"]
    changes = {"components": 3, "top": 9, "cofactor": 150, "quantile": 0.1, "total": 1e4}
    specs = [PreprocessSpec(steps, **{key: value}) for key, value in changes.items()]
    specs += [PreprocessSpec(steps), PreprocessSpec(steps, columns="a")]
    assert len({spec.name for spec in specs}) == 7
    for key, value in (changes | {"columns": "a"}).items():
        with pytest.raises(InputError, match=f"preprocess.{key} has no effect"):
            PreprocessSpec(**{key: value}).checked_steps()


def test_names():
    names = [PreprocessSpec(steps).name for steps in ([], ["standardise"], ["log", "pca"])]
    assert names == ["none", "standardize", "log+pca(10)"]


@pytest.mark.parametrize(
    "steps, metric, message",
    [
        (["unit"], "precomputed", "distance matrix"),
        (["standardize"], "gower", "scales the columns itself"),
        (["standardize", "log"], "euclidean", "go down to -"),
        ([{"name": "clip", "quantile": 2}], "euclidean", "quantile must be a number from 0"),
        ([{"name": "log", "columns": "y*"}], "euclidean", "No column matches"),
        (["standardze"], "euclidean", "Did you mean standardize"),
    ],
)
def test_senseless_requests(steps, metric, message):
    with pytest.raises(InputError, match=message):
        fit_preprocessing(counts(), PreprocessSpec(steps), metric)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_column_with_nearly_all_the_variance_is_named(form):
    X = counts(m=3)
    assert dominant_column_note(form(X), "abc") is None
    note = dominant_column_note(form(X * [1, 1000, 1]), "abc")
    assert "'b' holds 99.9%" in note and "preprocess=standardize" in note
