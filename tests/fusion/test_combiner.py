import numpy as np
import pytest
from scipy.special import softmax

from gac.fusion.combiner import combine, fit_weights


def witnesses(count, signals, boasts=1.0):
    """Members that each see the class through noise of their own, and give its exact posterior.

    Their exact joint posterior is then the product: weights of 1, or of 1 / `boasts`.
    """
    generator, labels = np.random.default_rng(0), np.arange(count) % 3
    signals = np.reshape(signals, (-1, 1, 1))
    seen = signals * np.eye(3)[labels] + generator.normal(size=(len(signals), count, 3))
    return softmax(np.reshape(boasts, (-1, 1, 1)) * signals * seen, axis=-1), labels


def test_independent_witnesses_get_the_weights_of_bayes_rule():
    probabilities, labels = witnesses(6000, [1, 1, 1], boasts=[1, 2, 0.5])
    assert fit_weights(probabilities, labels, 1.0) == pytest.approx([1, 0.5, 2], rel=0.12)


def test_copies_of_one_witness_are_no_surer_than_it():
    probabilities, labels = witnesses(3000, [1])
    weights = fit_weights(probabilities.repeat(4, axis=0), labels, 1.0)
    assert weights == pytest.approx([0.25] * 4, rel=0.1)


def test_a_misleading_member_loses_its_say_as_evidence_grows():
    def share(count):
        probabilities, labels = witnesses(count, [1, 1], boasts=[1, -1])
        weights = fit_weights(probabilities, labels, 1.0)
        return weights[1] / weights.sum()

    assert 0 < share(600) < 0.05 < share(6) < 0.5


def test_with_nothing_held_out_the_weights_are_equal():
    assert fit_weights(np.empty((4, 0, 2)), np.empty(0, int), 1.0).tolist() == [0.25] * 4


def test_one_certain_member_can_be_outvoted():
    probabilities = np.array([[[1.0, 0.0]], *[[[0.05, 0.95]]] * 3])
    assert combine(probabilities, np.full(4, 0.25)).argmax() == 1
