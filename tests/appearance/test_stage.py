from dataclasses import replace

import numpy as np
import pytest
import torch

from gac.appearance.backbone import Backbone, load_backbone
from gac.appearance.folding import fold_batch_norms
from gac.appearance.settings import AppearanceSettings
from gac.appearance.stage import AppearanceExtractor
from gac.errors import GacError
from gac.extractor import SegmentGrid
from gac.rows import SCENE, Rows
from gac.video.frame import Frame
from tests.appearance.networks import MEAN, STD, random_network, save_network

SETTINGS = AppearanceSettings(crop_height_px=64, crop_width_px=32, scene_side_px=96)
GRID = SegmentGrid(10, np.array([0.0, 100.0]))
IMAGE = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone")
    save_network(folder, "test_resnet")
    return folder


def extract(weights, boxes_by_tick, image=IMAGE, scale=1.0, neighbours=0):
    extractor = AppearanceExtractor(replace(SETTINGS, union_neighbours=neighbours), GRID, weights)
    for tick, boxes in boxes_by_tick.items():
        boxes = np.array(boxes, np.float32).reshape(-1, 4)
        people = Rows.at(tick / 10, 3 + np.arange(len(boxes)), box=boxes)
        extractor.push(Frame(tick, tick / 10, tick / 10, image, (scale, scale)), people)
    return extractor.finish()


def plain_features(picture):
    pixels = torch.tensor((picture / 255 - MEAN) / STD).float().permute(2, 0, 1)[None]
    with torch.no_grad():
        return random_network("test_resnet").forward_features(pixels).mean((0, 2, 3)).numpy()


def assert_close(features, expected):
    """Within what bfloat16 allows."""
    assert np.linalg.norm(features - expected) < 0.02 * np.linalg.norm(expected)


def test_the_first_frame_of_each_global_step_gets_rows(weights):
    rows = extract(weights, {tick: [[0, 0, 9, 9]] * (tick == 5) for tick in [3, 4, 5, 6, 22, 23]})
    assert rows.time_s.tolist() == [0.3, 0.5, 0.5, 2.2]
    assert rows.track_id.tolist() == [SCENE, SCENE, 3, SCENE]
    assert rows["features"].dtype == np.float16


def test_rows_match_the_plain_network_across_batches(weights):
    lefts = [[(tick + person) % 64 for person in range(5)] for tick in range(0, 150, 5)]
    boxes = [[[2 * x, 20, 2 * x + 64, 148] for x in frame] for frame in lefts]
    rows = extract(weights, dict(zip(range(0, 150, 5), boxes, strict=True)), scale=0.5)
    expected = [plain_features(IMAGE[10:74, x : x + 32]) for x in range(64)]
    for features, x in zip(rows.people()["features"], np.ravel(lefts), strict=True):
        assert_close(features, expected[x])
        assert np.linalg.norm(features - expected, axis=1).argmin() == x
    assert_close(rows.scene()["features"][-1], plain_features(IMAGE))


@pytest.mark.parametrize("neighbours", [0, 2])
@pytest.mark.parametrize(("boxes", "n"), [({}, 0), ({0: []}, 1), ({0: [[0, 0, 9, 9]] * 2}, 3)])
def test_columns_always_have_the_usual_shapes(weights, neighbours, boxes, n):
    rows, width = extract(weights, boxes, neighbours=neighbours), len(plain_features(IMAGE))
    assert [(name, values.shape, values.dtype) for name, values in rows.columns.items()] == [
        ("features", (n, width), np.float16),
        ("union_features", (n, neighbours, width), np.float16),
        ("union_track_id", (n, neighbours), np.int32),
    ]


def test_neighbours_come_nearest_first_and_gaps_hold_nothing(weights):
    in_line = [[x, 0, x + 9, 20] for x in (0, 50, 10, 70)]
    rows = extract(weights, {0: in_line, 5: [in_line[0]] * 2, 10: in_line[:1]}, neighbours=2)
    nobody = [SCENE, SCENE]
    assert rows["union_track_id"].tolist() == [
        *(nobody, [5, 4], [6, 5], [3, 4], [4, 5]),
        *(nobody, [4, SCENE], [3, SCENE]),
        *(nobody, nobody),
    ]
    assert np.array_equal(rows["union_features"].any(axis=2), rows["union_track_id"] != SCENE)


def test_union_features_match_the_plain_network_across_batches(weights):
    # Each pair spans 64 x 64 pixels of the image, and neither box gives two sides of a corner.
    corners = [(tick % 32, 10 * (tick // 32)) for tick in range(70)]
    pair = np.array([[0, 30, 40, 128], [100, 0, 128, 60]])
    boxes = {5 * step: pair + 2 * np.tile(corner, 2) for step, corner in enumerate(corners)}
    rows = extract(weights, boxes, scale=0.5, neighbours=1).people()
    expected = np.array([plain_features(IMAGE[y : y + 64, x : x + 64]) for x, y in corners])
    for row, features in enumerate(rows["union_features"][:, 0]):
        assert_close(features, expected[row // 2])
        assert np.linalg.norm(features - expected, axis=1).argmin() == row // 2


@pytest.mark.parametrize(("neighbours", "pairs"), [(0, 0), (1, 2), (2, 5), (9, 6)])
def test_each_pair_goes_through_the_network_once(weights, monkeypatch, neighbours, pairs):
    lengths, run = [], Backbone.__call__

    def counted(backbone, pictures):
        lengths.append(len(pictures))
        return run(backbone, pictures)

    monkeypatch.setattr(Backbone, "__call__", counted)
    extract(weights, {0: [[x, 0, x + 9, 20] for x in (0, 50, 10, 70)]}, neighbours=neighbours)
    assert sum(lengths) == 1 + 4 + pairs


def test_a_black_dot_with_a_box_outside_it_gives_finite_features(weights):
    rows = extract(weights, {0: [[-30, 5, -10, 50]]}, np.zeros((1, 1, 3), np.uint8))
    assert len(rows) == 2
    assert np.isfinite(rows["features"]).all()


@pytest.mark.parametrize(
    ("architecture", "arguments", "width"),
    [
        ("test_vit", {}, 64),
        ("swin_tiny_patch4_window7_224", {"embed_dim": 12, "depths": [1, 1, 1, 1]}, 96),
    ],
)
def test_transformers_get_their_own_input_size(tmp_path, architecture, arguments, width):
    save_network(tmp_path, architecture, **arguments)
    rows = extract(tmp_path, {0: [[0, 0, 20, 50]] * 2}, neighbours=1)
    assert rows["features"].shape == rows["union_features"][:, 0].shape == (3, width)


@pytest.mark.parametrize(
    "architecture", ["mobilenetv3_small_050", "test_efficientnet", "resnet10t"]
)
def test_folding_removes_norms_and_keeps_the_output(architecture):
    network, pixels = random_network(architecture), torch.randn(2, 3, 64, 32)
    expected = network.forward_features(pixels)
    norms = sum(isinstance(module, torch.nn.BatchNorm2d) for module in network.modules())
    fold_batch_norms(network)
    assert sum(isinstance(module, torch.nn.BatchNorm2d) for module in network.modules()) < norms
    torch.testing.assert_close(network.forward_features(pixels), expected, rtol=1e-3, atol=1e-4)


def test_a_backbone_is_read_once(weights):
    assert load_backbone(weights) is load_backbone(weights)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.json", None),
        ("config.json", "not json"),
        ("config.json", '{"model_type": "detr"}'),
        ("config.json", '{"architecture": "no_such_network"}'),
        ("model.safetensors", None),
        ("model.safetensors", "cut short"),
    ],
)
def test_a_folder_that_is_no_timm_model_is_refused(tmp_path, name, content):
    save_network(tmp_path, "test_resnet")
    (tmp_path / name).unlink()
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(GacError, match="not a timm model"):
        AppearanceExtractor(SETTINGS, GRID, tmp_path)
