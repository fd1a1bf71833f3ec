import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from gac.errors import GacError
from gac.labels.samples import Sample
from gac.labels.splits import evaluation_folds, group_codes, training_indices

pytestmark = pytest.mark.filterwarnings("error")


def sample(video, label="x", group=None, fold=None, split=None, start_s=0):
    return Sample(str(video), start_s, start_s + 2, label, group, fold, split)


def as_lists(protocol):
    return [(train.tolist(), test.tolist()) for train, test in protocol.folds]


def test_groups_are_the_connected_components_of_shared_videos_and_groups():
    rng = np.random.default_rng(0)
    for _ in range(50):
        videos, groups = rng.integers(15, size=(2, 20))
        samples = [
            sample(v, group=str(g) if g > 4 else None) for v, g in zip(videos, groups, strict=True)
        ]
        linked = (videos[:, None] == videos) | ((groups[:, None] == groups) & (groups > 4))
        expected, codes = connected_components(linked)[1], group_codes(samples)
        assert np.array_equal(codes[:, None] == codes, expected[:, None] == expected)


def test_a_split_with_a_test_part_comes_before_folds():
    splits = ["train", "test", "val", "test"]
    samples = [sample(i, "xxyy"[i], fold=str(i), split=splits[i]) for i in range(4)]
    protocol = evaluation_folds(samples)
    assert (protocol.name, as_lists(protocol)) == ("split", [([0, 2], [1, 3])])
    assert training_indices(samples).tolist() == [0, 2]


def test_without_a_test_part_the_users_folds_are_used_in_order():
    folds = ["10", "9", "10", "9"]
    protocol = evaluation_folds([sample(i, "xxyy"[i], None, folds[i], "train") for i in range(4)])
    assert (protocol.name, as_lists(protocol)) == ("folds", [([0, 2], [1, 3]), ([1, 3], [0, 2])])


def test_grouped_folds_are_stratified_repeatable_and_keep_groups_whole():
    samples = [sample(i, "x" if i < 15 else "y", group=str(i // 3)) for i in range(60)]
    protocol = evaluation_folds(samples)
    assert protocol.name == "grouped folds"
    assert as_lists(protocol) == as_lists(evaluation_folds(samples))
    assert sorted(i for _, test in protocol.folds for i in test) == list(range(60))
    for train, test in protocol.folds:
        assert not set(train // 3) & set(test // 3)
        assert Counter(samples[i].label for i in test) == {"x": 3, "y": 9}


def test_few_videos_give_fewer_folds_and_a_rare_class_is_allowed():
    samples = [sample(video, "xy"[i % 2], start_s=2 * i) for video in "abc" for i in range(4)]
    protocol = evaluation_folds([*samples, sample("c", "rare", start_s=8)])
    assert sorted(len(test) for _, test in protocol.folds) == [4, 4, 5]


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([], "no samples"),
        ([sample(1), sample(2)], "only the class 'x'"),
        ([sample(1), sample(2, "y")], "Every class has one sample"),
        ([sample(1, "x", "g"), sample(2, "y", "g")], "one video or group"),
        ([sample(i, "xxyy"[i], group="gghh"[i]) for i in range(4)], "leaves only the class"),
        ([sample(1, "x", fold="1"), sample(2, "y", fold="1")], "fold 1 leaves no samples"),
        ([sample(1, "x", split="test"), sample(2, "y", split="test")], "leaves no samples"),
    ],
)
def test_an_impossible_evaluation_says_why(samples, message):
    with pytest.raises(GacError, match=message):
        evaluation_folds(samples)


@pytest.mark.parametrize(("column", "a", "b"), [("split", "val", "test"), ("fold", "1", "2")])
def test_the_same_footage_on_both_sides_is_refused_but_a_later_stretch_is_not(column, a, b):
    others = [sample(1, "y", **{column: a}), sample(2, "y", **{column: b})]
    others.append(sample("abc", **{column: a}))
    with pytest.raises(GacError, match=r"Video abc is in both .* from 1 to 2 s"):
        evaluation_folds([*others, sample("abc", start_s=1, **{column: b})])
    protocol = evaluation_folds([*others, sample("abc", start_s=2, **{column: b})])
    assert as_lists(protocol)[-1] == ([0, 2], [1, 3])


def test_training_refuses_footage_that_is_also_tested():
    trained = [sample("abc", split="train"), sample("abc", split="val")]
    assert training_indices(trained).tolist() == [0, 1]
    with pytest.raises(GacError, match="in both the training split and the test split"):
        training_indices([*trained, sample("abc", split="test", start_s=1)])


def test_importing_loads_no_heavy_library():
    code = "import sys, gac.labels.formats, gac.labels.splits, gac.labels.metrics\n"
    code += "import gac.labels.matching; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "av", "cv2", "torch"} & set(loaded)
