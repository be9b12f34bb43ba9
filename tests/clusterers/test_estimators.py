import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import whichk
from support import blobs

X = blobs(90)[0]


def curve(clusterer, **more):
    return whichk.select_k(X, range(1, 6), clusterer=clusterer, criteria="silhouette", **more)


@pytest.mark.parametrize(
    "estimator", [KMeans(n_init=2), GaussianMixture(), AgglomerativeClustering]
)
def test_an_estimator_is_seeded_and_left_untouched(estimator):
    found = curve(estimator)
    assert found.picks["silhouette"] == 3 and found.curves.equals(curve(estimator).curves)
    assert not hasattr(estimator, "n_features_in_")


def test_a_pipelines_k_is_that_of_its_last_step():
    pipeline = make_pipeline(PCA(2), KMeans(n_init=2))
    found = curve(pipeline)
    assert found.curves.loc[2:].notna().all(axis=None) and found.curves.equals(
        curve(pipeline).curves
    )
    assert found.run.sweep.params["k_parameter"] == "kmeans__n_clusters"
    without_k = curve(make_pipeline(PCA(2), DBSCAN(eps=3)))
    assert without_k.run.sweep.params["k_parameter"] is None
    with pytest.raises(whichk.InputError, match="no clusterer"):
        curve(PCA())


def test_an_estimator_follows_the_runs_metric():
    theirs = curve(AgglomerativeClustering(linkage="average"), metric="manhattan")
    assert theirs.curves.equals(curve("average", metric="manhattan").curves)
    with pytest.raises(whichk.InputError, match="cannot use metric=manhattan"):
        curve(KMeans(), metric="manhattan")
    with pytest.raises(whichk.InputError, match="cannot use"):  # it would take them for likenesses
        curve(SpectralClustering(affinity="precomputed"), metric="manhattan")
    with pytest.raises(whichk.InputError, match="Set both"):
        curve(AgglomerativeClustering(linkage="average", metric="cosine"))


def test_a_target_on_the_command_line(cli):
    run = (
        "run",
        "clusterer._target_=sklearn.cluster.Birch",
        "criteria=silhouette",
        "recommend=false",
    )
    [pick] = cli(*run, "clusterer.threshold=0.3", "--format", "json").records
    assert pick["clusterer"] == "Birch" and '"threshold": 0.3' in pick["params"] and pick["k"] == 2
    assert "already stored" in cli(*run, "clusterer.threshold=0.3").err
    assert "Did you mean threshold" in cli(*run, "clusterer.treshold=0.3", status=2).err
