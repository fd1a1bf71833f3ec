import numpy as np
import pytest
import torch

from gac.stagnet.settings import StagNetSettings
from gac.stagnet.training import Examples, best_epoch, train, validation_split
from tests.stagnet.clips import WIDTHS, dataset, make_clip, timelines_of, wander


def test_validation_takes_whole_groups_and_every_class():
    labels, groups = np.arange(150) // 50, np.arange(150) // 5
    kept, held = validation_split(labels, groups, StagNetSettings())
    assert sorted([*kept, *held]) == list(range(150))
    assert not set(groups[kept]) & set(groups[held])
    assert np.bincount(labels[held]).tolist() == [10, 10, 10]


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        (np.arange(40) % 2, np.arange(40)),
        (np.arange(200) % 2, np.arange(200) // 50),
        (np.arange(200) < 2, np.arange(200)),
        (np.arange(200) < 10, np.arange(200) // 10),
    ],
    ids=["few clips", "few groups", "a rare class", "a class in one group"],
)
def test_too_little_data_is_not_split(labels, groups):
    assert validation_split(labels.astype(int), groups, StagNetSettings()) is None


def test_patience_outlasts_a_bump_and_then_stops_reading():
    losses = iter([5, 6, 4, 4.5, 4.5, 1])
    assert best_epoch(losses, StagNetSettings(patience=2)) == 3
    assert list(losses) == [1]


@pytest.mark.parametrize(("signal", "stops_early"), [(0, True), (1, False)])
def test_training_stops_early_on_noise_alone(signal, stops_early):
    def make(rng, label):
        return make_clip(rng, wander(rng, 1, 0), motion=signal * (4 * label - 2))

    clips, labels = dataset(make, 60, seed=0)
    settings = StagNetSettings(epochs=8, patience=2, validation_folds=2, message_rounds=0)
    examples = Examples(timelines_of(clips), labels, WIDTHS)
    _, epochs = train(examples, np.arange(60), settings, torch.device("cpu"))
    assert (epochs + settings.patience < settings.epochs) == stops_early
