import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy.stats import binom
from sklearn import metrics as reference

from gac.errors import GacError
from gac.labels.metrics import measure


def test_worked_example_with_undefined_shares():
    metrics = measure(list("aaab"), list("aacc"), np.zeros(4, int))
    assert json.loads(json.dumps(asdict(metrics), allow_nan=False)) == {
        "n": 4,
        "accuracy": 0.5,
        "accuracy_interval": None,
        "mean_class_accuracy": 1 / 3,
        "classes": ["a", "b", "c"],
        "recall": {"a": 2 / 3, "b": 0, "c": None},
        "precision": {"a": 1, "b": None, "c": 0},
        "confusion": [[2, 0, 1], [0, 0, 1], [0, 0, 0]],
    }


def test_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice(["hug", "kick", "Push"], (2, 200), p=(0.6, 0.3, 0.1)).tolist()
    metrics = measure(truth, predicted, np.arange(200))
    precision, recall, *_ = reference.precision_recall_fscore_support(truth, predicted)
    balanced = reference.balanced_accuracy_score(truth, predicted)
    assert metrics.accuracy == pytest.approx(reference.accuracy_score(truth, predicted))
    assert metrics.mean_class_accuracy == pytest.approx(balanced)
    assert list(metrics.recall.values()) == pytest.approx(recall)
    assert list(metrics.precision.values()) == pytest.approx(precision)
    assert metrics.confusion == reference.confusion_matrix(truth, predicted).tolist()


@pytest.mark.parametrize("group_size", [1, 10])
def test_the_interval_is_binomial_in_the_groups_not_the_samples(group_size):
    arguments = ["a"] * 400, ["a"] * 300 + ["b"] * 100, np.arange(400) // group_size
    group_count = 400 // group_size
    expected = np.array(binom.interval(0.95, group_count, 0.75)) / group_count
    assert measure(*arguments).accuracy_interval == pytest.approx(expected, abs=1.1 / group_count)
    assert measure(*arguments) == measure(*arguments)


def test_nothing_to_measure_is_refused():
    with pytest.raises(GacError, match="no samples"):
        measure([], [], np.zeros(0, int))
