"""The stand-ins against scanpy itself, and before its later steps."""

import anndata
import matplotlib
import numpy as np
import pytest
import scanpy as sc
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import heatwalk
from heatwalk import errors

matplotlib.use("agg")


@pytest.fixture(scope="module")
def stored():
    cells = sc.datasets.pbmc68k_reduced()
    cells.uns["iroot"] = 3
    return cells


@pytest.fixture
def cells(stored):
    return stored.copy()


def with_graph(kernel):
    graph = anndata.AnnData(np.zeros((kernel.shape[0], 1)), obsp={"connectivities": kernel.tocsr()})
    graph.uns.update(neighbors={"params": {"n_neighbors": 2}}, iroot=0)
    return graph


def path(n):
    return sparse.diags([np.ones(n - 1)] * 2, [-1, 1])


def test_the_map_and_the_pseudotime_are_scanpys(cells):
    theirs = sc.tl.dpt(sc.tl.diffmap(cells, copy=True), copy=True)
    ours = heatwalk.tl.dpt(cells, copy=True)
    assert "X_diffmap" not in cells.obsm
    vectors, expected = ours.obsm["X_diffmap"], theirs.obsm["X_diffmap"]
    assert (vectors.dtype, vectors.shape) == (np.float32, (700, 15))
    assert_allclose(ours.uns["diffmap_evals"], theirs.uns["diffmap_evals"], rtol=0, atol=1e-5)
    assert_allclose(vectors * np.sign((vectors * expected).sum(0)), expected, rtol=0, atol=1e-4)
    # Each tool's pseudotime also works from the other's map.
    for result in (ours, heatwalk.tl.dpt(theirs, copy=True), sc.tl.dpt(ours, copy=True)):
        assert_allclose(result.obs["dpt_pseudotime"], theirs.obs["dpt_pseudotime"], atol=1e-3)

    drawn = [
        sc.pl.diffmap(result, show=False).collections[0].get_offsets() for result in (ours, theirs)
    ]
    assert drawn[0].shape == (700, 2)
    assert_allclose(abs(drawn[0]), abs(drawn[1]), atol=1e-4)


def test_scanpys_later_steps_run_on_our_graph(cells, tmp_path):
    del cells.obsp, cells.uns["neighbors"]
    assert heatwalk.pp.neighbors(cells, 15, 30) is None
    sc.tl.leiden(cells, resolution=0.5, flavor="igraph", n_iterations=2)
    assert adjusted_rand_score(cells.obs["leiden"], cells.obs["louvain"]) > 0.6
    sc.tl.paga(cells, groups="leiden")
    assert cells.uns["paga"]["connectivities"].nnz > 0
    heatwalk.tl.dpt(cells)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    assert anndata.read_h5ad(tmp_path / "cells.h5ad").uns["neighbors"]["params"]["n_pcs"] == 30


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_graph_has_the_nearest_cells_and_the_local_kernel(cells, metric):
    heatwalk.pp.neighbors(cells, 25, 20, metric=metric, key_added="own", exact_neighbors=True)
    points = cells.obsm["X_pca"][:, :20]
    nearest = np.sort(cdist(points, points, metric))[:, 1:25]
    assert_allclose(np.sort(cells.obsp["own_distances"].data.reshape(700, 24)), nearest)
    kernel = (
        heatwalk.DiffusionMap(n_neighbors=24, metric=metric, exact_neighbors=True)
        .fit(points)
        .kernel()
    )
    assert_allclose(
        cells.obsp["own_connectivities"].toarray() + np.eye(700), kernel.toarray(), atol=1e-6
    )

    ours = heatwalk.tl.diffmap(cells, 5, neighbors_key="own", copy=True)
    sc.tl.diffmap(cells, 5, neighbors_key="own")
    assert_allclose(ours.uns["diffmap_evals"], cells.uns["diffmap_evals"], atol=1e-5)


def test_without_stored_components_sparse_counts_are_projected(cells):
    counts = cells.raw.to_adata()
    del counts.obsm["X_pca"]
    with pytest.warns(errors.HeatwalkWarning, match="50 principal components"):
        heatwalk.pp.neighbors(counts)
    assert counts.obsp["distances"].nnz == 700 * (
        counts.uns["neighbors"]["params"]["n_neighbors"] - 1
    )


def test_eigenvalues_are_the_largest_and_not_the_largest_in_magnitude():
    # A ring of even length has cos(2πj/n), which is as often near −1 as near 1.
    ring = with_graph(path(100) + sparse.diags([[1.0]] * 2, [-99, 99]))
    heatwalk.tl.diffmap(ring, 5)
    assert_allclose(ring.uns["diffmap_evals"], np.cos(2 * np.pi * np.array([0, 1, 1, 2, 2]) / 100))


def test_slow_modes_keep_their_weight_and_other_components_are_infinitely_far():
    lines = with_graph(sparse.block_diag([path(2000), path(3), [[0]]]))
    with pytest.warns(errors.HeatwalkWarning):
        heatwalk.tl.dpt(lines)
    assert lines.uns["diffmap_evals"][9] > 0.9994
    times = lines.obs["dpt_pseudotime"].to_numpy()
    assert np.all(np.diff(times[:2000:100]) > 0)
    assert np.all(times[2000:] == np.inf)


def test_a_profile_names_the_root(cells):
    del cells.uns["iroot"]
    with pytest.raises(errors.InputError, match="no root cell"):
        heatwalk.tl.dpt(cells)
    cells.var["xroot"] = cells.X[42]
    heatwalk.tl.dpt(cells)
    assert (cells.uns["iroot"], cells.obs["dpt_pseudotime"].iloc[42]) == (42, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cells: heatwalk.tl.diffmap(cells, neighbors_key="other"), "run pp.neighbors"),
        (lambda cells: heatwalk.tl.diffmap(cells, 2), "from 3 up"),
        (lambda cells: heatwalk.tl.dpt(cells, 16), "from 2 to 15"),
        (lambda cells: heatwalk.tl.dpt(cells, n_branchings=1), "paga"),
        (lambda cells: heatwalk.pp.neighbors(cells, 701), "from 2 to 700"),
        (lambda cells: heatwalk.pp.neighbors(cells, n_pcs=51), "from 1 to 50"),
        (lambda cells: heatwalk.pp.neighbors(cells, use_rep="X_ica"), "X_pca"),
    ],
)
def test_bad_arguments_are_refused(cells, call, message):
    with pytest.raises(ValueError, match=message):
        call(cells)
