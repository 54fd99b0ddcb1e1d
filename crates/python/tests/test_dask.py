"""`transform` on a cluster of two worker processes."""

import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

from heatwalk import DiffusionMap, errors


@pytest.fixture(scope="module")
def client():
    # The scheduler opens a port for its status even without a dashboard, so let it pick a free one.
    status = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=status,
    )
    with cluster, Client(cluster) as client:
        yield client


def test_blocks_give_the_single_process_result_and_each_worker_gets_the_model_once(
    client, model, sheet
):
    def count_arrivals():
        from heatwalk import _native

        unpickle, _native.arrivals = _native.from_bytes, []
        _native.from_bytes = lambda *parts: _native.arrivals.append(1) or unpickle(*parts)

    client.run(count_arrivals)
    points = np.tile(sheet, (8, 1)) + np.random.default_rng(0).normal(0, 0.01, (4800, 3))
    lazy = model.transform(da.from_array(points, chunks=(100, 2)))
    assert (lazy.shape, lazy.numblocks) == ((4800, 6), (48, 1))
    assert_array_equal(lazy.compute(), model.transform(points))
    arrivals = client.run(lambda: (os.getpid(), len(__import__("heatwalk")._native.arrivals)))
    assert [count for _, count in arrivals.values()] == [1, 1]
    assert os.getpid() not in dict(arrivals.values())


def test_a_frame_keeps_its_index_and_has_its_columns_matched(client, sheet):
    frame = pd.DataFrame(sheet, columns=["x", "y", "z"])
    model = DiffusionMap(2).set_output(transform="pandas").fit(frame)
    moved = dd.from_pandas(frame[["z", "y", "x"]] + 0.01, npartitions=4)
    # The filter leaves partitions that are empty.
    lazy = model.transform(moved[moved.index.to_series() >= 400], t=2)
    assert isinstance(lazy, dd.DataFrame)
    assert lazy.compute().equals(model.transform(frame[400:] + 0.01, t=2))


def test_faults_are_found_before_anything_runs(model):
    with pytest.raises(errors.InputError, match="has 2 features"):
        model.transform(da.zeros((10, 2)))
    with pytest.raises(errors.InputError, match="a sample"):
        DiffusionMap().fit(da.zeros((10, 2)))
