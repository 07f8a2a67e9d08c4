import csv

import numpy as np
import pytest
from sklearn import datasets
from sklearn.linear_model import LogisticRegression

import pointstamp as ps
from pointstamp.examples.logistic_regression import build
from tests.simulation import simulate

TOLERANCE = {"rel": 1e-7, "abs": 1e-9}


def rows_of(points, labels):
    return [
        {f"x{i}": x for i, x in enumerate(point)} | {"label": label}
        for point, label in zip(
            np.asarray(points).tolist(), np.asarray(labels).tolist(), strict=True
        )
    ]


def fit(rows, workers=2, seed=0, **options):
    found = simulate(build(**options), {"rows": [rows]}, workers, seed=seed, batch_size=100)
    weights = dict(found["weights"][0])
    assert len(weights) == len(found["weights"][0])
    return weights


def by_sklearn(points, labels, l2=1.0):
    # Weighting the rows scales the penalty, whose own argument differs between versions.
    model = LogisticRegression(solver="newton-cholesky", tol=1e-13)
    model.fit(points, labels, sample_weight=np.full(len(labels), 1 / l2))
    return {"(intercept)": model.intercept_[0]} | {f"x{i}": w for i, w in enumerate(model.coef_[0])}


@pytest.mark.parametrize("l2", [0.01, 1.0])
@pytest.mark.parametrize(
    ("name", "positive"),
    [("breast_cancer", 1), ("iris", 0), ("iris", 2), ("wine", 1), ("digits", 8)],
)
def test_it_agrees_with_scikit_learn_on_unscaled_data_within_20_rounds(name, positive, l2):
    points, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    found = fit(rows_of(points, labels), positive=str(positive), l2=l2, max_rounds=20)
    assert found == pytest.approx(by_sklearn(points, labels == positive, l2), **TOLERANCE)


def test_the_weights_have_the_same_bits_for_any_workers_and_order_of_rows():
    rows = rows_of(*datasets.load_breast_cancer(return_X_y=True))
    expected = fit(rows, workers=1)
    for workers in (2, 3, 5):
        np.random.default_rng(workers).shuffle(rows)
        assert fit(rows, workers, seed=workers) == expected


def test_a_csv_file_with_text_labels_and_a_column_to_leave_out(tmp_path):
    iris = datasets.load_iris()
    with (tmp_path / "iris.csv").open("w", newline="") as file:
        named = zip(iris.data.tolist(), iris.target_names[iris.target], strict=True)
        csv.writer(file).writerows(
            [["x0", "X1", "x2", "x3", "Kind"], *([*point, kind] for point, kind in named)]
        )
    flow = build(label="kind", features="x0, x1", positive="virginica")
    found = ps.run(flow, {"rows": tmp_path / "iris.csv"}, workers=2)["weights"][0]
    assert dict(found) == pytest.approx(by_sklearn(iris.data[:, :2], iris.target == 2), **TOLERANCE)


@pytest.mark.parametrize(
    ("decimal", "texts"),
    [("comma", ["0,5", "1.200", " 1 200,25", "true"]), ("point", [".5", "1,200", "1'200.25", 1])],
)
def test_a_table_as_a_spreadsheet_or_pandas_saved_it(decimal, texts):
    labels = ["no", "Yes", "no", " yes"]
    rows = [
        {"": str(number), "x0": text, "label": label}
        for number, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    expected = by_sklearn([[0.5], [1200], [1200.25], [1]], [0, 1, 0, 1])
    assert fit(rows, decimal=decimal, positive="yes") == pytest.approx(expected, **TOLERANCE)


def test_a_decimal_point_is_refused_among_decimal_commas():
    with pytest.raises(ps.InputError, match=r"'1\.5', which is a number only with .*=point"):
        fit(rows_of([["1.5"], ["1,5"]], [0, 1]), decimal="comma")


def test_each_epoch_has_its_own_model_and_an_empty_one_has_none(run):
    points, labels = [[0.0], [1.0], [3.0]], np.array([0, 1, 1])
    epochs = [[], rows_of(points, labels), rows_of(points, 1 - labels)]
    found = run(build(), {"rows": epochs})["weights"]
    assert found.keys() == {1, 2}
    assert dict(found[1]) == pytest.approx(by_sklearn(points, labels), **TOLERANCE)
    assert dict(found[2]) == pytest.approx(by_sklearn(points, 1 - labels), **TOLERANCE)


def test_separable_rows_get_the_weight_at_which_the_penalty_balances_the_loss():
    weight = fit(rows_of([[-1], [1]], [0, 1]), l2=1e-12)["x0"]
    assert 1e-12 * weight == pytest.approx(2 / (1 + np.exp(weight)), rel=1e-9, abs=0)


def test_a_step_that_overshoots_is_shortened():
    points, labels = [[0.0]] * 200 + [[1.0]] * 2, [0] * 199 + [1, 0, 1]
    found = fit(rows_of(points, labels), l2=1e-9)
    expected = {"(intercept)": -np.log(199), "x0": np.log(199)}
    assert found == pytest.approx(expected, rel=1e-6)


def test_offset_constant_and_repeated_columns_do_no_harm():
    x = np.arange(40.0)
    labels = x % 3 < x / 15
    found = fit(rows_of(np.column_stack([x + 1e12, x, np.full(40, 7)]), labels))
    # Two equal columns share a weight, and so halve its penalty.
    half = by_sklearn(x[:, np.newaxis], labels, l2=0.5)["x0"] / 2
    assert [found["x0"], found["x1"], found["x2"]] == pytest.approx([half, half, 0], **TOLERANCE)


def test_too_few_rounds_are_an_error_that_names_the_loop():
    with pytest.raises(ps.JobError, match=r"loop 'newton' .* not converged after 3 rounds"):
        fit(rows_of(*datasets.load_breast_cancer(return_X_y=True)), max_rounds=3)


@pytest.mark.parametrize("batch_size", [1, None])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"x": "1", "label": "yes"}, "has the label 'yes'.*`positive`"),
        ({"x": "1", "label": "2"}, "has the label '2'"),
        ({"x": "1", "label": ""}, "no label"),
        ({"x": "1", "label": "0"}, "every label .* counts as 0"),
        ({"x": "1"}, "no column 'label'"),
        ({"x": "NaN", "label": "1"}, "feature 'x' has the value 'NaN'"),
        ({"x": None, "label": "1"}, "feature 'x' has the value None"),
        ({"x": "red", "label": "1"}, "feature 'x' has the value 'red'"),
        ({"x": "1_0", "label": "1"}, "feature 'x' has the value '1_0'"),
        ({"x": "1,5", "label": "1"}, "only with the parameter decimal=comma$"),
        ({"x": "1,500", "label": "1"}, "decimal=point or decimal=comma"),
        ({"x": "1e200", "label": "1"}, "too large"),
        ({"x": "1", "y": "2", "label": "1"}, "only some rows have the column 'y'"),
    ],
)
def test_a_bad_row_is_refused_with_its_cause(row, message, batch_size):
    with pytest.raises(ps.InputError, match=message):
        simulate(build(), {"rows": [[{"x": "0", "label": "0"}, row]]}, 1, batch_size=batch_size)


@pytest.mark.parametrize("epochs", [[], [[], []]])
def test_an_empty_input_is_refused(epochs):
    with pytest.raises(ps.InputError, match="no rows to train on"):
        simulate(build(), {"rows": epochs})


def test_too_many_features_are_refused():
    with pytest.raises(ps.InputError, match="the limit is 1,000"):
        fit(rows_of(np.zeros((2, 1001)), [0, 1]))


@pytest.mark.parametrize(
    "options",
    [{"l2": 0}, {"tolerance": 0}, {"features": "x,x"}, {"features": "Label"}, {"decimal": ","}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ps.FlowError, match=next(iter(options))):
        build(**options)
