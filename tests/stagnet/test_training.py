from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import save

from gac.classifier import Lessons
from gac.stagnet.checkpoint import Checkpoint
from gac.stagnet.examples import Examples
from gac.stagnet.reduction import Reductions
from gac.stagnet.schedule import schedule
from gac.stagnet.settings import PRESETS, StagNetSettings
from gac.stagnet.trainer import Trainer
from gac.stagnet.validation import best_temperature, validation_split
from tests.stagnet.clips import annotate, dataset, fit, make_clip, near_or_far, wander

pytestmark = pytest.mark.usefixtures("on_cpu")

SMALL = StagNetSettings(pixels=False, hidden_size=4, message_rounds=1, epochs=2, max_steps=2)


class Counted(Sequence):
    """Clips that count how often they are read."""

    def __init__(self, clips):
        self.clips, self.reads = clips, 0

    def __len__(self):
        return len(self.clips)

    def __getitem__(self, index):
        self.reads += 1
        return self.clips[index]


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


@pytest.mark.parametrize(("signal", "stops_early"), [(0, True), (1, False)])
def test_training_stops_early_and_grows_modest_on_noise_alone(signal, stops_early):
    def make(rng, label):
        return make_clip(rng, wander(rng, 1, 0), motion=signal * (4 * label - 2))

    settings = StagNetSettings(epochs=8, patience=2, validation_folds=2, structure="scene")
    method = fit(*dataset(make, 60, seed=0), settings)
    assert (method.epochs_trained + settings.patience < settings.epochs) == stops_early
    confidence = method.predict(dataset(make, 20, seed=1)[0]).probabilities.max(axis=1).mean()
    assert confidence < 0.65 if stops_early else confidence > 0.9


def test_without_refit_the_validated_network_goes_on_with_all_the_clips(monkeypatch):
    clips, labels = dataset(near_or_far, 44, seed=0)
    epochs, starts, apply = defaultdict(set), {}, Trainer.apply

    def recorded(trainer, update):
        epochs[update.epoch] |= set(update.index)
        starts.setdefault(trainer, trainer.network.group_head.bias.clone())
        apply(trainer, update)

    monkeypatch.setattr(Trainer, "apply", recorded)
    method = fit(clips, labels, replace(SMALL, validation_folds=2, epochs=5, refit=False))
    assert [len(seen) for seen in epochs.values()] == [22, 22, 22, 22, 44]
    assert method.epochs_trained == 5
    first, second = starts
    assert starts[second].equal(first.network.group_head.bias)


def test_the_temperature_undoes_a_known_overconfidence():
    rng = np.random.default_rng(0)
    true_scores = rng.normal(0, 1.5, (4000, 3))
    labels = (true_scores + rng.gumbel(size=true_scores.shape)).argmax(axis=1)
    found = best_temperature(torch.tensor(3 * true_scores), torch.tensor(labels))
    assert found == pytest.approx(3, rel=0.05)


def test_the_papers_schedule():
    updates = list(schedule(np.arange(3200), StagNetSettings(**PRESETS["paper"]["stagnet"])))
    sizes = [(update.top_only, len(update.index)) for update in updates]
    assert sizes == [(False, 8)] * 20_000 + [(True, 32)] * 10_000
    assert [updates[0].learning_rate, updates[-1].learning_rate] == pytest.approx([1e-3, 1e-5])
    assert sorted(np.concatenate([update.index for update in updates[:400]])) == list(range(3200))


def test_the_second_stage_moves_only_the_layers_above_the_graph():
    settings = replace(SMALL, optimiser="rmsprop", updates=1, top_updates=1)
    clips, labels = dataset(near_or_far, 4, seed=0)
    examples = Examples(clips, labels, np.arange(4), Lessons(), Reductions({}, {}), settings)
    trainer = Trainer(examples, np.arange(4), examples.sizes(), torch.device("cpu"))
    assert isinstance(trainer.optimiser, torch.optim.RMSprop)

    def moved_by(update):
        before = {name: values.clone() for name, values in trainer.network.state_dict().items()}
        trainer.apply(update)
        after = trainer.network.state_dict()
        return {name.split(".")[0] for name in before if not before[name].equal(after[name])}

    first, second = map(moved_by, schedule(np.arange(4), settings))
    assert second == {"scene_lstm", "temporal_attention", "group_head"}
    assert first - second == {"embedding", "temporal_edge_lstm", "spatial_attention", "graph"}


def test_clips_past_the_memory_bound_are_read_again_to_the_same_effect():
    clips, labels = dataset(near_or_far, 12, seed=0)
    reads, models = [], set()
    for memory_mb in (100, 0.02, 0):
        counted = Counted(clips)
        models.add(save(fit(counted, labels, replace(SMALL, memory_mb=memory_mb)).tensors()))
        reads.append(counted.reads)
    assert len(models) == 1
    assert 12 == reads[0] < reads[1] < reads[2] == 1 + 2 * 12


@pytest.mark.parametrize(
    ("crash_at", "validating", "changes"),
    [(8, True, {}), (17, False, {"optimiser": "rmsprop"}), (7, False, {"refit": False})],
)
def test_a_resumed_fit_equals_an_uninterrupted_one(
    tmp_path, monkeypatch, crash_at, validating, changes
):
    clips, labels = dataset(near_or_far, 44, seed=0)
    settings = replace(SMALL, validation_folds=2, top_updates=2, jitter=0.1, **changes)
    people = [annotate(clip, action=[0, 1]) for clip in clips]
    lessons = Lessons(people, 2, mirrored=np.arange(2), checkpoint=tmp_path / "fit")
    applied, apply, limit = [], Trainer.apply, None

    def counted(trainer, update):
        if len(applied) == limit:
            raise KeyboardInterrupt
        applied.append(update)
        apply(trainer, update)

    monkeypatch.setattr(Trainer, "apply", counted)
    expected, total = save(fit(clips, labels, settings, lessons).tensors()), len(applied)
    assert not lessons.checkpoint.exists()  # A short fit pays nothing.

    monkeypatch.setattr("gac.stagnet.checkpoint.INTERVAL_S", 0)
    applied, limit = [], crash_at
    with pytest.raises(KeyboardInterrupt):
        fit(clips, labels, settings, lessons)
    assert Checkpoint(lessons.checkpoint).load()[0].validating == validating
    limit = None
    assert save(fit(clips, labels, settings, lessons).tensors()) == expected
    assert len(applied) == total
