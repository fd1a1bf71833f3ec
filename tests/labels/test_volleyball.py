import pytest

from gac.errors import GacError
from gac.labels.formats import read_labels
from tests.labels.layouts import listed, write, write_images

PLAYERS = ["500 50 20 40 spiking", "100 60 20 40 standing", "450 70 20 40 blocking"]
LINE = f"100.jpg r-spike {' '.join(PLAYERS)}"
TRACKS = "volleyball_tracking_annotation/1/100/100.txt"


def only_clip(path):
    annotations = read_labels(path)
    (label,) = annotations.labels
    return label, annotations.footage[label.video]


def track_lines(ids=(0, 1)):
    spiker = [f"{ids[0]} {f + 400} 0 {f + 420} 40 {f} 0 1 1 spiking" for f in range(90, 110)]
    return spiker + [f"{ids[1]} 9 0 29 40 {f} {int(f < 92)} 0 1 waiting" for f in range(90, 110)]


def test_labels_alone_give_one_frame_of_boxes(tmp_path):
    write(tmp_path / "1/annotations.txt", LINE)
    label, footage = only_clip(tmp_path)
    assert (label.video, label.label) == (tmp_path / "1/100", "r_spike")
    assert (label.start_s, label.end_s, footage.duration_s) == (0, 0.04, 0.04)
    assert (footage.has_frames, footage.rate_hz) == (False, 25)
    common = {
        "time_s": [0, 0, 0],
        "track_id": [0, 1, 2],
        "box": [[100, 60, 120, 100], [450, 70, 470, 110], [500, 50, 520, 90]],
    }
    assert listed(footage.boxes) == common | {"confidence": [1, 1, 1]}
    targets = {"action": [7, 0, 6], "group": [0, 1, 1], "group_activity": [-1, -1, -1]}
    assert listed(footage.people) == common | targets


def test_vocabulary(tmp_path):
    write(tmp_path / "1/annotations.txt", LINE)
    vocabulary = read_labels(tmp_path).vocabulary
    assert [vocabulary.actions[code] for code in (7, 0, 6)] == ["standing", "blocking", "spiking"]
    assert (vocabulary.mirrored["r_spike"], vocabulary.mirrored["l_set"]) == ("l_spike", "r_set")
    assert vocabulary.teams["r_pass"] == ("defense", "attack")
    assert vocabulary.teams["l_winpoint"] == ("win", "lose")


def test_the_source_video_gives_group_split_and_size(tmp_path):
    for video in (1, 2, 4):
        write(tmp_path / f"videos/{video}/annotations.txt", LINE)
    found = read_labels(tmp_path)
    assert [(x.group, x.split, found.footage[x.video].size) for x in found.labels] == [
        ("1", "train", (1280, 720)),
        ("2", "val", (1920, 1080)),
        ("4", "test", (1280, 720)),
    ]


def test_a_corrected_file_replaces_the_original(tmp_path):
    write(tmp_path / "1/annotations.txt", LINE, LINE.replace("100.jpg", "200.jpg"))
    write(tmp_path / "1/annotations_corrected.txt", LINE.replace("r-spike", "l_set"))
    assert only_clip(tmp_path)[0].label == "l_set"


def test_with_frames_the_key_frames_boxes_are_held_over_the_window(tmp_path):
    write(tmp_path / "1/annotations.txt", LINE)
    write_images(tmp_path / "1/100", range(80, 121))
    label, footage = only_clip(tmp_path)
    assert (label.start_s, label.end_s, footage.duration_s) == (0.6, 1.0, 1.64)
    assert footage.has_frames
    assert footage.boxes.time_s[::3].tolist() == [frame / 25 for frame in range(15, 25)]
    assert footage.boxes["box"][:, 0].tolist() == [100, 450, 500] * 10
    assert footage.people.time_s.tolist() == [0.8] * 3


@pytest.mark.parametrize("folder", [".", "videos"])
def test_tracks_give_the_boxes_and_the_targets(tmp_path, folder):
    write(tmp_path / "videos/1/annotations.txt", LINE)
    write(tmp_path / TRACKS, *track_lines())
    label, footage = only_clip(tmp_path / folder)
    assert (label.start_s, label.end_s, footage.duration_s) == (0.2, 0.6, 0.8)
    assert footage.boxes.track_id.tolist() == [0, 0] + [0, 1] * 18
    people = listed(footage.people)
    assert people["box"] == [[500, 0, 520, 40], [9, 0, 29, 40]]
    assert (people["time_s"], people["action"], people["group"]) == ([0.4, 0.4], [6, 8], [1, 0])


def test_tracks_are_cut_to_the_frames(tmp_path):
    write(tmp_path / "1/annotations.txt", LINE)
    write(tmp_path / TRACKS, *track_lines())
    write_images(tmp_path / "1/100", range(97, 103))
    label, footage = only_clip(tmp_path)
    assert (label.start_s, label.end_s) == (0, 0.24)
    assert footage.boxes["box"][1::2, 0].tolist() == list(range(497, 503))


def test_the_annotators_ids_and_order_leave_no_trace(tmp_path):
    write(tmp_path / "a/1/annotations.txt", LINE)
    write(tmp_path / "b/1/annotations.txt", f"100.jpg l_set {' '.join(PLAYERS[::-1])}")
    for tracked in (False, True):
        if tracked:
            write(tmp_path / "a" / TRACKS, *track_lines())
            write(tmp_path / "b" / TRACKS, *track_lines(ids=(5, 2))[::-1])
        a, b = (only_clip(tmp_path / name)[1] for name in "ab")
        assert (listed(a.boxes), listed(a.people)) == (listed(b.boxes), listed(b.people))


def test_a_repeated_line_counts_once_and_may_hold_nobody(tmp_path):
    write(tmp_path / "1/annotations.txt", "\ufeff100.jpg l_set\r", "", "100.jpg\tL-Set ")
    assert only_clip(tmp_path)[1].boxes["box"].shape == (0, 4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("7.jpg r_set 1 2 3 4", "found 6 fields"),
        ("7.png r_set", "the frame is '7.png'"),
        ("7.jpg r_serve", "the activity is 'r_serve'"),
        ("7.jpg r_set 1 2 3 4 running", "the action is 'running'"),
        ("7.jpg r_set 1 nan 3 4 moving", "a box has 'nan'"),
        ("7.jpg r_set 1 2 -3 4 moving", "the box is '1 2 -3 4'"),
        ("100.jpg r_set", "frame 100 is labelled differently"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    write(tmp_path / "1/annotations.txt", LINE, "", line)
    with pytest.raises(GacError, match=f"1/annotations.txt, line 3: {message}"):
        read_labels(tmp_path)


def test_bad_tracks_and_missing_images_are_refused(tmp_path):
    write(tmp_path / "1/annotations.txt", LINE)
    write_images(tmp_path / "1/100", [98, 100, 101])
    with pytest.raises(GacError, match="lacks the image of frame 99"):
        read_labels(tmp_path)
    write(tmp_path / TRACKS, *track_lines()[:3])
    with pytest.raises(GacError, match="no box on its key frame"):
        read_labels(tmp_path)
    write(tmp_path / TRACKS, "0 1 2", "0 1")
    with pytest.raises(GacError, match=r"100.txt, line 1: found 3 fields.* 1 more row"):
        read_labels(tmp_path)


def test_numbered_class_folders_are_not_mistaken_for_it(tmp_path):
    write(tmp_path / "1/annotations.txt", "These are the fights.")
    write(tmp_path / "1/a.mp4")
    assert [label.label for label in read_labels(tmp_path).labels] == ["1"]
