import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

from gac.fusion.forest import Forest


@pytest.mark.parametrize("spread", [0, 1])
def test_the_arrays_vote_as_scikit_learn_does(spread):
    generator = np.random.default_rng(0)
    samples = spread * generator.normal(size=(130, 7)).astype(np.float32)
    model = ExtraTreesClassifier(20, max_leaf_nodes=30, class_weight="balanced", random_state=0)
    forest = Forest.of(model.fit(samples[:100], generator.choice(3, 100, p=[0.6, 0.3, 0.1])))
    votes = np.array([forest.votes(sample) for sample in samples])
    assert votes == pytest.approx(model.predict_proba(samples), abs=1e-6)
