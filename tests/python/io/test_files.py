"""`save` and `load`: corrupted files, atomic replacement, and unusual parameters."""

import errno
import os
import struct
import sys
import zlib

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError

from datasets import make_blobs
from mlx.classic import load, save
from mlx.cluster import DBSCAN, KMeans, MiniBatchKMeans
from mlx.neighbors import NearestNeighbors
from mlx.svm import SVC
from subprocesses import run_in_subprocess

X = make_blobs(12, 2)[0]


class KMeansSubclass(KMeans):
    pass


@pytest.fixture
def model_path(tmp_path):
    """The path of a saved KMeans model."""
    path = tmp_path / "model.mlxc"
    save(KMeans(2, random_state=0).fit(X), path)
    return path


def replace_bytes(path, old, new):
    """Replaces `old` by `new` in a model file, and recomputes its CRC-32."""
    archive = path.read_bytes()[:-4]  # without the checksum
    assert old in archive
    archive = archive.replace(old, new)
    path.write_bytes(archive + struct.pack("<I", zlib.crc32(archive)))


def encode_labels_header(n_rows, n_columns):
    """Returns the name, the int32 type code and the shape of the field `labels_`."""
    return b"labels_i" + struct.pack("<QQ", n_rows, n_columns)


def test_load_rejects_any_truncation_or_flipped_bit(model_path):
    original = model_path.read_bytes()
    for offset in range(len(original)):
        flipped = original[:offset] + bytes([original[offset] ^ 4]) + original[offset + 1 :]
        for corrupted in (original[:offset], flipped):
            model_path.write_bytes(corrupted)
            with pytest.raises(ValueError, match=r"the saved model|not a saved mlx-classic model"):
                load(model_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        # The last byte of the magic number, then the low bytes of the format version.
        (b"\x1a\x02\x00", b"\x1a\x03\x00", "version 3.*upgrade"),
        (b"cluster.KMeans", b"antigravity.fl", "which this release does not have"),
        (encode_labels_header(12, 1), encode_labels_header(2**62, 4), "truncated"),
        (b"n_iter_", b"n_item_", "is missing the field 'n_iter_'"),
        (b'"n_init"', b'"n_exit"', "malformed"),
    ],
    ids=["newer_version", "unknown_kind", "oversized_field", "missing_field", "unknown_parameter"],
)
def test_load_validates_a_file_with_a_correct_checksum(model_path, old, new, message):
    replace_bytes(model_path, old, new)
    with pytest.raises(ValueError, match=message):
        load(model_path)


def test_load_rejects_an_out_of_range_index(model_path):
    save(DBSCAN(eps=99).fit(X), model_path)
    # The last two of the 12 core sample indices. Index 11 becomes 12, which is out of range.
    replace_bytes(model_path, struct.pack("<qq", 10, 11), struct.pack("<qq", 10, 12))
    with pytest.raises(ValueError, match="retained_indices contains 12"):
        load(model_path)


def test_save_preserves_modified_labels(model_path):
    model = load(model_path)
    expected = np.r_[-1, model.labels_[1:] + 1]
    model.labels_ = model.labels_ + 1
    model.labels_[0] = -1
    save(model, model_path)
    assert_array_equal(load(model_path).labels_, expected)


def test_save_rejects_an_inconsistent_model(model_path):
    model = MiniBatchKMeans(3).partial_fit(X)
    model.cluster_centers_ = X[:2]
    with pytest.raises(ValueError, match="cluster_centers_"):
        save(model, model_path)
    assert type(load(model_path)) is KMeans


@pytest.mark.parametrize("dtype", [np.float32, np.longdouble, int])
def test_save_preserves_array_parameters_and_output_config(model_path, dtype):
    init = X[:2].astype(dtype)
    save(KMeans(np.int8(2), init=init).set_output(transform="pandas").fit(X), str(model_path))
    model = load(str(model_path))
    assert_array_equal(model.init, init, strict=True)
    assert isinstance(model.transform(X), pd.DataFrame)


@pytest.mark.parametrize(
    ("model", "error_type", "message"),
    [
        (KMeans(2, init=lambda X, k, random_state: X[:k]).fit(X), TypeError, "save init="),
        (KMeans(2, random_state=np.random.RandomState(0)).fit(X), TypeError, "random_state="),
        (KMeansSubclass(2).fit(X), TypeError, "KMeansSubclass"),
        (sklearn.cluster.KMeans(), TypeError, "estimator of mlx-classic"),
        (KMeans(), NotFittedError, "not fitted"),
    ],
    ids=["callable", "random_state_instance", "subclass", "sklearn_estimator", "unfitted"],
)
def test_rejected_save_keeps_the_existing_file(model_path, model, error_type, message):
    expected = model_path.read_bytes()
    with pytest.raises(error_type, match=message):
        save(model, model_path)
    assert model_path.read_bytes() == expected


def save_with_file_size_limit(path):
    import resource  # not available on Windows

    model = KMeans(3).fit(X)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    save(model, path)


def test_failed_write_keeps_the_existing_file(model_path):
    expected = model_path.read_bytes()
    with pytest.raises(OSError, match="File too large") as error:
        run_in_subprocess(save_with_file_size_limit, model_path)
    assert error.value.errno == errno.EFBIG
    assert model_path.read_bytes() == expected
    assert list(model_path.parent.iterdir()) == [model_path]


def test_save_preserves_permissions_and_symbolic_links(model_path):
    model_path.chmod(0o600)
    link_path = model_path.with_name("lätest")
    link_path.symlink_to(model_path)
    save(KMeans(3).fit(X), link_path)
    assert link_path.is_symlink()
    assert model_path.stat().st_mode & 0o777 == 0o600
    assert load(model_path).n_clusters == 3
    model_path.unlink()
    save(KMeans(4).fit(X), link_path)
    assert load(model_path).n_clusters == 4


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root may chown")
def test_save_preserves_the_owner_and_group(model_path):
    os.chown(model_path, 1234, 5678)
    save(load(model_path), model_path)
    assert (model_path.stat().st_uid, model_path.stat().st_gid) == (1234, 5678)


def test_save_writes_strided_training_samples(model_path):
    model = NearestNeighbors().fit(np.c_[X, -X][::-1, :2])
    save(model, model_path)
    assert_array_equal(load(model_path).kneighbors(X), model.kneighbors(X))


def test_invalid_paths_raise_os_errors(model_path):
    model, absent_path = load(model_path), model_path.with_name("absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        load(absent_path)
    with pytest.raises(FileNotFoundError, match="absent"):
        save(model, absent_path / "model.mlxc")
    with pytest.raises(IsADirectoryError):
        save(model, model_path.parent)


@pytest.mark.parametrize(
    ("model", "X_train", "index_attribute"),
    [(DBSCAN(1e-9), csr_array(X), "core_sample_indices_"), (SVC(tol=3), X, "support_")],
    ids=["DBSCAN", "SVC"],
)
def test_model_without_stored_samples_round_trips(model, X_train, index_attribute, model_path):
    model.fit(X_train, np.arange(12) % 2)
    assert len(getattr(model, index_attribute)) == 0
    save(model, model_path)
    assert_array_equal(load(model_path).predict(X_train), model.predict(X_train))
