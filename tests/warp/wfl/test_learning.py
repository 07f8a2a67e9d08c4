"""Tensors are held to NumPy, and models to the libraries that trained them."""

import os
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.linear_model import LinearRegression, LogisticRegression

from pointstamp.syntax.source import ProgramError

FEATURES = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(trained, rows=None, **options):
    types = [("features", FloatTensorType([rows, 3]))]
    model = to_onnx(trained, initial_types=types, options=options or None)
    Path("model.onnx").write_bytes(model.SerializeToString())
    return trained


def test_tensors_are_numpys(wfl):
    left, right = np.random.default_rng(1).integers(-9, 9, (2, 5, 6))
    columns = {"a": left.tolist(), "b": right.tolist()}
    products = left.reshape(5, 2, 3) @ right.reshape(5, 2, 3).transpose(0, 2, 1)
    found = wfl.column("matmul(reshape(a, 2, 3), transpose(reshape(b, 2, 3)))", **columns)
    assert found == products.tolist()
    assert wfl.column("dot(a, b)", **columns) == (left * right).sum(axis=1).tolist()
    assert wfl.column("argmax(softmax(a))", **columns) == left.argmax(axis=1).tolist()
    assert wfl.value("softmax([0, ln(3)])") == pytest.approx([0.25, 0.75])
    assert wfl.value("tensor(true, 2, one_hot(1, 3), [[4.5]])") == [1, 2, 0, 1, 0, 4.5]


def test_a_tensor_with_a_gap_is_missing(wfl):
    found = wfl.column("tensor(a, b)", a=[1, None, 3], b=[[1], [2], [None]])
    assert found == [[1, 1], None, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dot([1, 2], [1])", r"dot does not fit tensors of the shapes \[\[2\], \[1\]\]"),
        ("reshape([1, 2, 3], 2, 2)", "reshape does not fit"),
        ("tensor([[1], [2, 3]])", "lengths 1 and 2"),
        ("one_hot(1, 99999999)", "1 to 10,000 classes"),
        ("split_of(1, 0.9, 0.2)", "from 0 to 1 together"),
        ('model("absent.onnx")', "there is no ONNX file or SavedModel folder"),
    ],
)
def test_misuse_is_named(wfl, text, message):
    with pytest.raises(ProgramError, match=message):
        wfl.value(text)


@pytest.mark.parametrize(
    "keys", [range(5000), [f"trip {n}" for n in range(5000)]], ids=["numbers", "text"]
)
def test_splits_have_their_shares(wfl, keys):
    counts = Counter(wfl.column("split_of(key, 0.6, 0.3)", key=list(keys)))
    assert counts == pytest.approx({"train": 3000, "validation": 1500, "test": 500}, abs=110)


def test_splits_are_exported_whole_and_keep_a_key_together(warm, tmp_path):
    warm.define("examples", pa.table({"n": range(300), "user": [n % 50 for n in range(300)]}))
    warm.explain(f'examples.to_splits("{tmp_path}/sets", user)')
    assert not (tmp_path / "sets").exists()
    (counts,) = warm.query(f'examples.to_splits("{tmp_path}/sets", user, 0.5, 0.25)')
    sets = {name: pq.read_table(tmp_path / "sets" / f"{name}.parquet") for name in counts}
    assert counts == {name: len(rows) for name, rows in sets.items()}
    assert sorted(n for rows in sets.values() for n in rows["n"].to_pylist()) == list(range(300))
    assert sum(len(set(rows["user"].to_pylist())) for rows in sets.values()) == 50
    assert all(counts.values())


@pytest.mark.parametrize("rows_at_once", [None, 1])
def test_a_regression_gives_a_number(wfl, rows_at_once):
    trained = saved(LinearRegression().fit(FEATURES, FEATURES @ [1, 2, 3]), rows_at_once)
    *found, gap = wfl.column('predict(model("model.onnx"), x)', x=[*FEATURES.tolist(), None])
    assert (found, gap) == (pytest.approx(trained.predict(FEATURES), abs=1e-5), None)
    with pytest.raises(ProgramError, match=r"has the shape \[3\], not \[2\]"):
        wfl.value('predict(model("model.onnx"), [1, 2])')
    with pytest.raises(ProgramError, match="takes a tensor for each of: features"):
        wfl.value('predict(model("model.onnx"), 1, 2, 3)')


def test_a_classifier_gives_a_record_on_the_workers(warm):
    labels = np.where(FEATURES[:, 0] > 0, "fast", "slow")
    trained = saved(LogisticRegression().fit(FEATURES, labels), zipmap=False)
    warm.define("examples", pa.table({"n": range(40), "x": FEATURES.tolist()}))
    rows = warm.query('examples.sort_asc(n).map(e => predict(model("model.onnx"), e.x))').table
    assert rows["label"].to_pylist() == trained.predict(FEATURES).tolist()
    assert np.allclose(
        rows["probabilities"].to_pylist(), trained.predict_proba(FEATURES), atol=1e-5
    )


def test_a_file_that_is_no_usable_model_is_refused(wfl, tmp_path):
    (tmp_path / "junk.onnx").write_text("junk")
    with pytest.raises(ProgramError, match="is not an ONNX model"):
        wfl.value('predict(model("junk.onnx"), 1)')
    saved(LogisticRegression().fit(FEATURES, FEATURES[:, 0] > 0))
    with pytest.raises(ProgramError, match="zipmap"):
        wfl.value('predict(model("model.onnx"), [1, 2, 3])')


@pytest.mark.skipif(not os.environ.get("POINTSTAMP_TEST_TENSORFLOW"), reason="needs TensorFlow")
@pytest.mark.filterwarnings("ignore")
def test_a_saved_model_takes_its_inputs_in_the_order_of_their_names(warm):
    import tensorflow as tf

    module = tf.Module()
    module.weights = tf.Variable([[1.0], [2.0], [3.0]])
    slots = [tf.TensorSpec([None, 3], name="features"), tf.TensorSpec([None], name="bias")]
    serve = tf.function(lambda features, bias: features @ module.weights + bias[:, None])
    tf.saved_model.save(module, "saved", signatures=serve.get_concrete_function(*slots))
    warm.define("examples", pa.table({"n": range(40), "x": FEATURES.tolist()}))
    rows = warm.query('examples.map({n: n, y: predict(model("saved"), n, x)}).sort_asc(n)').table
    assert np.allclose(rows["y"], FEATURES @ [1, 2, 3] + np.arange(40), atol=1e-4)
