import pytest

from gac.errors import GacError
from gac.labels.formats import read_labels
from tests.labels.layouts import listed, write, write_images


def standing(frame, *actions):
    return [f"{frame:03}\t{100 * i}\t9\t50\t99\t{action}\t1" for i, action in enumerate(actions)]


def samples(annotations):
    return [(label.label, label.start_s, label.end_s) for label in annotations.labels]


def test_key_frames_give_samples_that_tile(tmp_path):
    lines = standing(1, 1, 1, 3) + standing(2, 6) + standing(11, 5, 2) + standing(21, 1)
    write(tmp_path / "seq15/annotations.txt", *lines, *standing(31, 2, 4, 4), *standing(33, 6))
    found = read_labels(tmp_path)
    assert samples(found) == [("waiting", 0, 0.2), ("walking", 0.2, 0.6), ("queueing", 1, 1.32)]
    assert {(x.video.name, x.group, x.split) for x in found.labels} == {("seq15", "seq15", "test")}
    footage = found.footage[tmp_path / "seq15"]
    assert (footage.has_frames, footage.size, footage.duration_s) == (False, (800, 450), 1.32)
    people = listed(footage.people)
    assert people["time_s"] == [0, 0, 0, 0.4, 0.4, 0.8, 1.2, 1.2, 1.2]
    assert people["action"] == [-1, -1, 1, 3, 0, -1, 0, 2, 2]
    assert {*people["group"], *people["group_activity"]} == {-1}
    assert people["box"][1] == [100, 9, 150, 108]
    assert found.vocabulary.mirrored["walking"] == "walking"


def test_frames_give_the_length_and_must_hold_the_key_frames(tmp_path):
    write(tmp_path / "seq01/annotations.txt", *standing(11, 2))
    write_images(tmp_path / "seq01", range(1, 9), "frame{:04}.jpg")
    with pytest.raises(GacError, match="lacks the image of frame 11"):
        read_labels(tmp_path)
    write_images(tmp_path / "seq01", range(9, 26), "frame{:04}.jpg")
    found = read_labels(tmp_path)
    footage = found.footage[tmp_path / "seq01"]
    assert (samples(found), found.labels[0].split) == ([("crossing", 0.2, 0.6)], "train")
    assert (footage.has_frames, footage.size, footage.duration_s) == (True, (720, 480), 1)


def test_the_augmented_set_adds_two_actions_and_leaves_the_usual_split(tmp_path):
    write(tmp_path / "seq05/annotations.txt", *standing(1, 6))
    assert len(read_labels(tmp_path).vocabulary.actions) == 5
    write(tmp_path / "seq45/annotations.txt", *standing(1, 7))
    write(tmp_path / "seq60/annotations.txt", *standing(1, 8, 5, 8))
    found = read_labels(tmp_path)
    assert [(x.label, x.split, found.footage[x.video].size) for x in found.labels] == [
        ("talking", "test", (720, 480)),
        ("dancing", "train", (640, 480)),
        ("jogging", "test", (1280, 720)),
    ]
    codes = found.footage[tmp_path / "seq60"].people["action"]
    assert [found.vocabulary.actions[code] for code in codes] == ["jogging", "walking", "jogging"]
    assert found.vocabulary.mirrored["dancing"] == "dancing"


def test_boxes_are_linked_by_overlap(tmp_path):
    seen = [(1, 200), (1, 0), (2, 5), (2, 205), (3, 400), (3, 210), (41, 210)]
    write(tmp_path / "seq01/annotations.txt", *(f"{f} {x} 0 50 99 2 -1" for f, x in seen))
    boxes = read_labels(tmp_path).footage[tmp_path / "seq01"].boxes
    assert boxes["box"][:, 0].tolist() == [0, 200, 5, 205, 210, 400, 210]
    assert boxes.track_id.tolist() == [0, 1, 0, 1, 1, 2, 3]


def test_social_cad_gives_groups_and_renumbers_tracks_by_position(tmp_path):
    first = ["1 300 0 350 99 6 5 1 1", "1 10 0 60 99 1 0 3 2", "1 200 0 250 99 5 5 2 1"]
    twice = ["11 310 0 360 99 6 5 1 1", "11 500 0 550 99 6 5 1 1"]
    write(tmp_path / "5_annotations.txt", *first, *twice)
    found = read_labels(tmp_path)
    assert samples(found) == [("talking", 0, 0.2), ("talking", 0.2, 0.44)]
    people = listed(found.footage[tmp_path / "seq05"].people)
    assert [box[0] for box in people["box"]] == [10, 200, 300, 310, 500]
    assert people["track_id"] == [0, 1, 2, 2, 3]
    assert people["action"] == [-1, 3, 4, 4, 4]
    assert people["group"] == [2, 1, 1, 1, 1]
    assert people["group_activity"] == [-1, 4, 4, 4, 4]
    assert found.vocabulary.group_activities[4] == found.vocabulary.actions[4] == "talking"


def test_both_layouts_in_one_folder_need_a_format(tmp_path):
    write(tmp_path / "seq01/annotations.txt", *standing(1, 2))
    write(tmp_path / "1_annotations.txt", "1 0 0 50 99 3 2 1 1")
    write_images(tmp_path / "seq01", range(1, 4), "frame{:04}.jpg")
    with pytest.raises(GacError, match="holds collective and social-cad labels"):
        read_labels(tmp_path)
    assert samples(read_labels(tmp_path, "collective")) == [("crossing", 0, 0.12)]
    assert samples(read_labels(tmp_path, "social-cad")) == [("waiting", 0, 0.12)]


@pytest.mark.parametrize(
    ("file", "line", "message"),
    [
        ("seq01/annotations.txt", "1,0,0,5,9,2,1", "found 1 field"),
        ("seq01/annotations.txt", "1 0 0 5 9 9 1", "the action is '9'; .* from 1 to 8"),
        ("1_annotations.txt", "1 0 0 5 9 7 1 1 1", "the action is '7'; .* from 1 to 6"),
        ("seq01/annotations.txt", "0 0 0 5 9 2 1", "the frame is '0'"),
        ("1_annotations.txt", "1 0 0 5 9 2 1", "found 7 fields"),
        ("1_annotations.txt", "1 0 0 5 9 2 6 1 1", "the social activity is '6'; .* from 0 to 5"),
        ("1_annotations.txt", "1 8 0 5 9 2 1 1 1", "the box is '8 0 5 9'"),
        ("1_annotations.txt", "1 0 0 5 9 2 1 1.5 1", "the track id is '1.5'"),
    ],
)
def test_a_bad_line_is_named(tmp_path, file, line, message):
    write(tmp_path / file, "", line)
    with pytest.raises(GacError, match=f"{file}, line 2: {message}"):
        read_labels(tmp_path)


@pytest.mark.parametrize("format", ["volleyball", "collective", "social-cad"])
def test_another_layout_is_told_what_is_needed(tmp_path, format):
    with pytest.raises(GacError, match=r"has no .*annotations.txt; give the"):
        read_labels(tmp_path, format)
