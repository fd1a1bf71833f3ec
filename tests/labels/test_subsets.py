from pathlib import Path

import pytest

from gac.errors import GacError
from gac.labels.annotations import Annotations, Vocabulary
from gac.labels.formats import read_labels
from gac.labels.label import Label
from gac.labels.subsets import subset
from tests.labels.layouts import write


def labelled(classes, **vocabulary):
    labels = [Label(Path("/v", v), c, None, None, None, None, None, v) for v, c in classes.items()]
    return Annotations(labels, vocabulary=Vocabulary(**vocabulary))


CLIPS = labelled({"a1.mp4": "No fight", "a2.avi": "fight", "b [1].mp4": "fight", "c.mp4": "queue"})


@pytest.mark.parametrize(
    ("classes", "videos", "kept"),
    [
        (None, None, ["a1", "a2", "b [1]", "c"]),
        (["NOFIGHT", " queue"], None, ["a1", "c"]),
        (None, ["a?", " c.mp4"], ["a1", "a2", "c"]),
        (None, ["b [1]"], ["b [1]"]),
        (["fight"], ["*.mp4"], ["b [1]"]),
    ],
)
def test_classes_and_videos_are_kept(classes, videos, kept):
    assert [label.video.stem for label in subset(CLIPS, classes, videos).labels] == kept


@pytest.mark.parametrize(
    ("classes", "videos", "message"),
    [
        (["fight", "run"], None, "no class 'run'; their classes are No fight, fight, queue"),
        (["queue"], ["a*"], "chosen videos have no class 'queue'; .* are No fight, fight.$"),
        (None, ["a*", "v"], "matches 'v'; the videos are a1.mp4, a2.avi, b"),
        ([], None, "no class ''"),
        (None, [], "matches ''"),
    ],
)
def test_what_matches_nothing_is_told_what_there_is(classes, videos, message):
    with pytest.raises(GacError, match=message):
        subset(CLIPS, classes, videos)


def test_a_long_list_is_cut_short():
    with pytest.raises(GacError, match=r"18, 19 and 30 more\.$"):
        subset(labelled({f"{n:02}": "x" for n in range(50)}), None, ["z"])


def test_a_class_never_mirrors_to_one_that_was_left_out():
    mirrored = {"l": "r", "r": "l", "s": "s"}
    teams = {"l": ("win", "lose"), "r": ("lose", "win")}
    whole = labelled({"1": "l", "2": "r", "3": "s"}, mirrored=mirrored, teams=teams)
    expected = Vocabulary(mirrored={"s": "s"}, teams={"l": ("win", "lose")})
    assert subset(whole, ["l", "s"], None).vocabulary == expected


def test_boxes_go_with_their_videos_and_actions_keep_their_codes(tmp_path):
    write(tmp_path / "seq01/annotations.txt", "1 0 0 5 9 2 1")
    write(tmp_path / "seq02/annotations.txt", "1 0 0 5 9 6 1")
    found = subset(read_labels(tmp_path), ["talking"], None)
    assert list(found.footage) == [tmp_path / "seq02"]
    (action,) = found.footage[tmp_path / "seq02"].people["action"]
    assert found.vocabulary.actions[action] == "talking"
