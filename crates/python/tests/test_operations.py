"""What a fitted map computes, against the definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from heatwalk import DiffusionMap, errors


def test_the_matrices_and_eigenpairs_meet_their_definitions(sheet):
    model = DiffusionMap(4, epsilon=0.04, t=3).fit(sheet)
    kernel = np.exp(-cdist(sheet, sheet, "sqeuclidean") / 0.04)
    kernel[kernel < 1e-4] = 0
    normalised = kernel / np.outer(kernel.sum(1), kernel.sum(1))
    degrees = normalised.sum(1)
    chain, psi, phi = model.transition_matrix(), model.eigenvectors(), model.left_eigenvectors()
    assert (chain.format, model.kernel().format) == ("csr", "csr")
    assert_allclose(model.kernel().toarray(), kernel, atol=1e-6)
    assert_allclose(chain.toarray(), normalised / degrees[:, None], atol=1e-6)
    assert_allclose(model.stationary(), degrees / degrees.sum(), rtol=1e-6)
    assert_allclose(chain @ psi, psi * model.eigenvalues_, atol=1e-4)
    assert_allclose(phi.T @ psi, np.eye(4), atol=1e-6)
    assert_allclose(model.embedding_, psi * model.eigenvalues_**3)
    assert_allclose(model.transform(sheet, t="multiscale"), psi * model.eigenvalues_ / model.gaps_)


def test_equal_rows_share_a_state(sheet):
    model = DiffusionMap(2).fit(sheet[[0, 0, *range(1, 100)]])
    assert list(model.states()) == [0, *range(2, 101)]
    assert model.kernel().shape == (100, 100)


def test_walks_smoothing_and_distances_are_powers_of_the_chain(model, sheet):
    power = np.linalg.matrix_power(model.transition_matrix().toarray(), 4)
    assert_allclose(model.walk(5, 4), power[5], atol=1e-12)
    assert_allclose(model.walk(5, np.inf), model.stationary())
    assert_allclose(model.smooth(sheet, 4), power @ sheet, atol=1e-12)
    assert_allclose(model.smooth(sheet[:, 0], 4), power @ sheet[:, 0], atol=1e-12)

    scaled = power / np.sqrt(model.stationary())
    exact = cdist(scaled, scaled)
    assert_allclose(model.distance(row=5, t=4).values, exact[5], atol=1e-6)
    assert_allclose(model.distance([[1, 2], [9, 4]], t=4).values, exact[[1, 9], [2, 4]])
    nearest = model.distance(nearest=3, t=4)
    assert (nearest.t, nearest.method) == (4, "exact")
    assert_array_equal(nearest.neighbors, exact.argsort(axis=1)[:, 1:4])
    assert model.distance(row=5).method == "truncated"


def test_the_order_follows_the_sheet_and_its_second_axis_is_found(model, sheet):
    along = np.arctan2(sheet[:, 1], sheet[:, 0])
    assert np.corrcoef(model.order(along.argmin()), along)[0, 1] > 0.98
    across = model.coordinates(columns=model.independent(2))[:, 1]
    assert abs(np.corrcoef(across, sheet[:, 2])[0, 1]) > 0.8


def test_estimates_and_bandwidths_need_no_fit(sheet):
    options = DiffusionMap(epsilon=0.04)
    entries = options.estimate(sheet)["entries"]
    survey = options.bandwidth(sheet)
    assert entries == pytest.approx(options.fit(sheet).kernel().nnz, rel=0.1)
    assert max(survey["dimensions"]) == pytest.approx(2, abs=0.3)
    assert survey["recommended"] > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.walk(600), "no row 600"),
        (lambda model: model.walk(-1), "row must be a row number"),
        (lambda model: model.walk(0, 0.5), "whole"),
        (lambda model: model.distance(), "one of pairs, row and nearest"),
        (lambda model: model.distance(row=0, nearest=1), "one of pairs, row and nearest"),
        (lambda model: model.smooth([1, 2]), "2 × 1"),
        (lambda model: model.coordinates(columns=[6]), "6"),
        (lambda model: model.cluster(0), "from 1"),
        (lambda model: model.inverse_transform([[0, 0]]), "2 columns"),
        (lambda model: model.denoise([[0, 0, 0]], gamma=-1), "gamma"),
    ],
)
def test_bad_arguments_are_refused(model, call, message):
    with pytest.raises(errors.HeatwalkError, match=message) as caught:
        call(model)
    assert isinstance(caught.value, ValueError)
