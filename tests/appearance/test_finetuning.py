from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from gac.appearance import finetuning
from gac.appearance.finetuning import TuningSample, finetune
from gac.appearance.settings import AppearanceSettings, FinetuneSettings
from gac.appearance.stage import AppearanceExtractor
from gac.errors import GacError
from gac.extractor import SegmentGrid
from gac.rows import Rows
from gac.video.frame import Frame
from tests.appearance.networks import save_network

APPEARANCE = AppearanceSettings(crop_height_px=32, crop_width_px=32, scene_side_px=40)
THOROUGH = FinetuneSettings(epochs=25, learning_rate=3e-3, unfrozen_share=1.0)
BRIEF = FinetuneSettings(epochs=2)
BOX = np.array([[4, 4, 36, 36]], np.float32)
KINDS = np.arange(64) % 2

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone")
    save_network(folder, "test_resnet")
    return folder


@pytest.fixture
def tune(weights, tmp_path_factory, monkeypatch):
    def tune(samples, settings, source=weights, device="cpu"):
        monkeypatch.setattr(finetuning, "best_device", lambda: torch.device(device))
        target = tmp_path_factory.mktemp("tuned")
        finetune(source, target, iter(samples), len(samples), 2, 2, APPEARANCE, settings)
        return target

    return tune


def footage(kinds, seed):
    """Stripes on any colour. They lean left or right by kind, so mirroring would undo learning."""
    rng, (y, x) = np.random.default_rng(seed), np.mgrid[:40, :40]
    for tick, kind in enumerate(kinds):
        stripes = 25 * np.sin(0.7 * (x + y if kind else x - y) + rng.uniform(0, 7))
        image = (rng.uniform(30, 225, 3) + stripes[..., None]).astype(np.uint8)
        yield Frame(tick, tick, tick, image), Rows.at(tick, np.zeros(1), box=BOX)


def by_class(count=64):
    return [TuningSample(KINDS[n], None, footage([KINDS[n]], n)) for n in range(count)]


def describe(folder):
    extractor = AppearanceExtractor(APPEARANCE, SegmentGrid(1, np.array([0.0, 99.0])), folder)
    for frame, people in footage(KINDS, seed=999):
        extractor.push(frame, people)
    return extractor.finish()


def separation(rows):
    """The accuracy, on one half of the rows, of the nearest mean of a kind in the other half."""
    known, new = np.split(rows["features"].astype(float), 2)
    means = np.array([known[kind::2].mean(axis=0) for kind in (0, 1)])
    return np.mean(np.linalg.norm(new[:, None] - means, axis=2).argmin(axis=1) == KINDS[32:])


def changed(source, tuned):
    before, after = (load_file(folder / "model.safetensors") for folder in (source, tuned))
    return {name for name in after if not torch.equal(before[name], after[name])}


NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_tuned_features_separate_classes_that_the_untuned_do_not(weights, tune, device):
    before = describe(weights)
    after = describe(tune(by_class(), THOROUGH, device=device))
    for part in (Rows.scene, Rows.people):
        assert separation(part(before)) < 0.7
        assert separation(part(after)) > 0.95
    assert np.array_equal(describe(weights)["features"], before["features"])


def test_actions_are_learned_where_the_class_says_nothing(tune):
    samples = [
        TuningSample(
            n // 32,
            Rows.at(0.0, np.array([5]), box=BOX, action=np.array([kind])),
            footage([kind], n),
        )
        for n, kind in enumerate(KINDS)
    ]
    assert separation(describe(tune(samples, THOROUGH)).people()) > 0.95


def test_the_seed_decides_the_files(tune):
    first, again, other = (
        {file.name: file.read_bytes() for file in tune(by_class(8), settings).iterdir()}
        for settings in (BRIEF, BRIEF, replace(BRIEF, seed=1))
    )
    assert set(first) == {"config.json", "model.safetensors"}
    assert first == again != other


def test_norms_keep_their_statistics(weights, tune):
    names = changed(weights, tune(by_class(8), replace(BRIEF, unfrozen_share=1.0)))
    assert {name.rpartition(".")[2] for name in names} == {"weight", "bias"}
    assert "conv1.0.weight" in names


def test_only_the_last_layers_that_give_features_learn(tune, tmp_path):
    save_network(tmp_path, "mobilenetv3_small_050")  # It ends in a layer of the classifier's.
    tuned = tune(by_class(8), replace(BRIEF, unfrozen_share=0.02), tmp_path)
    last = {"blocks.5.0.conv.weight", "blocks.5.0.bn1.weight", "blocks.5.0.bn1.bias"}
    assert changed(tmp_path, tuned) == last


def test_a_transformer_is_tuned_at_its_own_size(tune, tmp_path):
    save_network(tmp_path, "test_vit")
    tuned = tune(by_class(2), BRIEF, tmp_path)
    assert changed(tmp_path, tuned)
    assert np.isfinite(describe(tuned)["features"]).all()


def test_black_dots_with_nobody_in_them_give_finite_features(tune):
    frame = Frame(0, 0.0, 0.0, np.zeros((1, 1, 3), np.uint8))
    nobody = Rows.at(0.0, np.empty(0), box=BOX[:0])
    annotated = Rows.at(0.0, np.zeros(1), box=BOX, action=np.array([1]))
    samples = [TuningSample(0, annotated, [(frame, nobody)]), TuningSample(1, annotated, [])]
    assert np.isfinite(describe(tune(samples, BRIEF))["features"]).all()


def test_samples_without_frames_are_refused(tune):
    with pytest.raises(GacError, match="needs the videos' files"):
        tune([TuningSample(0, None, [])], BRIEF)


def test_divergence_is_an_error_and_not_a_backbone(tune):
    with pytest.raises(GacError, match="diverged"):
        tune(by_class(8), replace(THOROUGH, learning_rate=1e9))
