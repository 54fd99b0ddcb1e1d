"""The estimator among scikit-learn's, and its options against the mathematics."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydiffmap.diffusion_map import DiffusionMap as Peer
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from heatwalk import DiffusionMap, errors


@pytest.mark.filterwarnings("ignore::heatwalk.errors.HeatwalkWarning")
def test_every_check_of_scikit_learn_passes(monkeypatch):
    # Without this, the check of the array API is skipped.
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    results = check_estimator(DiffusionMap())
    assert len(results) > 40
    assert [result for result in results if result["status"] != "passed"] == []


@pytest.mark.filterwarnings("ignore::heatwalk.errors.HeatwalkWarning")
def test_a_parallel_grid_search_finds_the_kernel_that_separates_two_rings():
    points, ring = make_circles(600, noise=0.02, factor=0.4, random_state=0)
    pipeline = make_pipeline(DiffusionMap(1), LogisticRegression())
    search = GridSearchCV(pipeline, {"diffusionmap__epsilon": [3.0, 0.01]}, cv=2, n_jobs=2)
    search.fit(points, ring)
    assert (search.best_params_, search.best_score_) == ({"diffusionmap__epsilon": 0.01}, 1)


def test_cross_validation_cuts_a_precomputed_matrix_both_ways(sheet):
    pipeline = make_pipeline(DiffusionMap(1, precomputed="distance"), LogisticRegression())
    assert cross_val_score(pipeline, cdist(sheet, sheet), sheet[:, 0] > 0, cv=2).min() > 0.9


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_the_spectrum_is_pydiffmaps_at_four_times_its_epsilon(sheet, alpha):
    peer = Peer.from_sklearn(alpha=alpha, k=len(sheet), epsilon=0.01, n_evecs=5).fit(sheet)
    ours = DiffusionMap(5, epsilon=0.04, alpha=alpha, cutoff=0).fit(sheet)
    # Its eigenvalues are those of the generator (P − I)/ε.
    assert_allclose(ours.gaps_, -0.01 * peer.evals, rtol=1e-6)


def test_under_the_fixed_kernel_a_weight_is_a_number_of_copies(sheet):
    counts = np.arange(len(sheet)) % 3 + 1
    weighted = DiffusionMap(3, epsilon=0.04).fit_transform(sheet, weights=counts)
    copied = DiffusionMap(3, epsilon=0.04).fit_transform(sheet.repeat(counts, axis=0))
    assert_allclose(weighted.repeat(counts, axis=0), copied, atol=1e-4)


def test_named_columns_are_matched_by_name_and_the_output_is_named(sheet):
    frame = pd.DataFrame(sheet, columns=["x", "y", "z"], index=np.arange(600) + 7)
    model = DiffusionMap(2).set_output(transform="pandas")
    fitted = model.fit_transform(frame)
    assert list(model.feature_names_in_) == ["x", "y", "z"]
    assert list(fitted.columns) == ["diffusionmap0", "diffusionmap1"]
    assert fitted.index.equals(frame.index)
    assert model.transform(frame[["z", "x", "y"]]).equals(fitted)
    with pytest.raises(errors.InputError, match='column "y"'):
        model.transform(frame.rename(columns={"y": "w"}))
    with pytest.warns(errors.HeatwalkWarning, match="feature names"):
        model.transform(sheet)


def test_a_second_fit_leaves_nothing_of_the_first(sheet):
    model = DiffusionMap(2).fit(pd.DataFrame(sheet, columns=["x", "y", "z"]))
    assert model.embedding_.shape == (600, 2)
    assert model.fit(sheet[:100]).embedding_.shape == (100, 2)
    assert not hasattr(model, "feature_names_in_")
    assert not hasattr(clone(model), "embedding_")
    with pytest.raises(NotFittedError):
        clone(model).walk(0)


def test_a_pickle_does_all_that_the_original_does(sheet, tmp_path):
    model = DiffusionMap(3, scratch=tmp_path).fit(sheet)
    pickled = pickle.dumps(model)
    tmp_path.rmdir()
    copy = pickle.loads(pickled)
    assert_array_equal(copy.embedding_, model.embedding_)
    assert_array_equal(copy.transform(sheet + 0.01), model.transform(sheet + 0.01))
    assert_array_equal(copy.walk(0, 3), model.walk(0, 3))
    assert pickle.dumps(model) == pickled


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"n_components": 600}, errors.OptionError, "at most 599"),
        ({"n_components": -1}, errors.OptionError, "n_components must be a whole number .* -1"),
        ({"n_components": 2.5}, errors.OptionError, "not 2.5"),
        ({"epsilon": "wide"}, errors.OptionError, "a number or 'auto', not 'wide'"),
        ({"epsilon": 1, "n_neighbors": 5}, errors.OptionError, "only one of them"),
        ({"metric": "manhattan"}, errors.OptionError, "one of 'euclidean', 'cosine'"),
        ({"periodic": {"phi": 360}}, errors.OptionError, 'names "phi"'),
        ({"periodic": [0]}, errors.OptionError, "a dict from columns"),
        ({"memory": "lots"}, errors.OptionError, "a size such as"),
        ({"n_jobs": 0}, errors.OptionError, "n_jobs must be"),
        ({"random_state": -1}, errors.OptionError, "random_state must be"),
        ({"precomputed": "affinity"}, errors.InputError, "600 × 3"),
        ({"epsilon": 1e-9}, errors.GraphError, "is too small"),
        ({"solver": "lanczos", "max_iterations": 1}, errors.ConvergenceError, "did not converge"),
        ({"memory": "1M"}, errors.ResourceError, "the smallest budget that works"),
        ({"scratch": "no/such/folder"}, FileNotFoundError, "another scratch folder"),
    ],
)
def test_each_fault_has_its_class_and_the_librarys_message(sheet, options, kind, message):
    with pytest.raises(kind, match=message):
        DiffusionMap(**options).fit(sheet)


def test_what_was_done_about_awkward_data_is_a_warning_at_the_callers_line(sheet, model):
    with pytest.warns(errors.HeatwalkWarning, match=r"1 stray row .*\(row 600\)") as caught:
        DiffusionMap(2, epsilon=0.04).fit_transform(np.vstack([sheet, [9, 9, 9]]))
    assert caught[0].filename == __file__
    with pytest.warns(errors.HeatwalkWarning, match="only with epsilon"):
        DiffusionMap(2, alpha=0.5).fit(sheet)
    with pytest.warns(errors.HeatwalkWarning, match="far from all training data"):
        model.transform([[9, 9, 9]])
    assert list(model.far_rows([sheet[0], [9, 9, 9]])) == [1]
