"""The same numbers give the same bytes, however they are held."""

import gc
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from heatwalk import DiffusionMap, File, errors

# Every type holds these exactly.
WHOLE = np.random.default_rng(1).integers(0, 100, (300, 3)).astype(np.float64)


def embed(points, **options):
    return DiffusionMap(2, **options).fit_transform(points)


def unaligned(values):
    records = np.zeros(len(values), [("pad", "u1"), ("values", values.dtype, 3)])
    records["values"] = values
    return records["values"]


LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
    lambda values: np.asfortranarray(values[::-1])[::-1],
    lambda values: values.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    unaligned,
]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "kind", ["f8", "f4", "f2", "g", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1"]
)
def test_every_type_byte_order_and_layout_reads_alike(order, kind):
    values = WHOLE - (0 if kind[0] == "u" else 50)
    expected = embed(values)
    for layout in LAYOUTS:
        assert_array_equal(embed(layout(values.astype(order + kind))), expected)


@pytest.mark.parametrize(
    "container",
    [
        np.ndarray.tolist,
        np.ma.asarray,
        lambda values: values.astype(object),
        lambda values: sparse.csr_matrix(values).todense(),
        lambda values: pd.DataFrame(values).astype({0: "Int32", 1: "float32"}),
        sparse.csr_array,
        sparse.csc_matrix,
        lambda values: sparse.coo_array(values.astype(np.int16)),
    ],
)
def test_every_container_reads_alike(container):
    assert_array_equal(embed(container(WHOLE)), embed(WHOLE))


def test_booleans_are_zeros_and_ones():
    bits = np.random.default_rng(2).random((100, 12)) < 0.5
    assert_array_equal(embed(bits), embed(bits.astype(float)))


def test_a_memory_map_is_read_in_place_and_let_go(tmp_path):
    np.save(tmp_path / "points.npy", np.asfortranarray(np.tile(WHOLE, (1000, 1)), ">f4"))
    points = np.load(tmp_path / "points.npy", mmap_mode="r")
    tracemalloc.start()
    model = DiffusionMap(2).fit(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < points.nbytes / 10
    assert_array_equal(model.embedding_[:300], embed(WHOLE))
    alive = weakref.ref(points)
    del points
    gc.collect()
    assert alive() is None


def test_files_give_their_columns_and_labels(tmp_path):
    frame = pd.DataFrame(WHOLE, columns=["x", "y", "z"]).assign(name=[f"r{i}" for i in range(300)])
    frame.to_csv(tmp_path / "points.csv", index=False)
    np.savez(tmp_path / "points.npz", other=WHOLE[:5], points=WHOLE)
    model = DiffusionMap(2).fit(str(tmp_path / "points.csv"))
    assert_array_equal(model.embedding_, embed(WHOLE))
    assert list(model.feature_names_in_) == ["x", "y", "z"]
    assert model.row_labels() == {"name": list(frame["name"])}
    assert_array_equal(
        embed(File(tmp_path / "points.csv", columns=["z", 0])), embed(WHOLE[:, [2, 0]])
    )
    assert_array_equal(embed(File(tmp_path / "points.npz", entry="points")), embed(WHOLE))
    with pytest.raises(errors.FormatError, match='"other", "points"'):
        embed(tmp_path / "points.npz")
    with pytest.raises(FileNotFoundError, match=r"missing\.csv"):
        embed(tmp_path / "missing.csv")


def broken(part, value):
    matrix = sparse.csr_matrix(WHOLE)
    getattr(matrix, part)[5] = value
    return matrix


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.where(np.arange(900).reshape(300, 3) == 22, np.nan, WHOLE), "row 7, column 1 .* NaN"),
        (np.ma.masked_less(WHOLE, 1), "masked"),
        (WHOLE[:, 0], "Reshape"),
        (WHOLE.reshape(100, 3, 3), "dim 3"),
        (WHOLE.astype(complex), "Complex"),
        (WHOLE.astype("M8[s]"), "real numbers"),
        (pd.DataFrame({"x": [1, 2], "name": ["a", "b"]}), "string"),
        (np.broadcast_to(1.0, (5, 2)), "the same point"),
        (broken("indices", 3), "outside"),
        (broken("indices", -1), "outside"),
        (broken("indptr", 10**6), "outside"),
    ],
)
def test_bad_data_is_refused(points, message):
    with pytest.raises(errors.InputError, match=message):
        embed(points)
