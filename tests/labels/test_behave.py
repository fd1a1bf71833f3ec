import pytest

from gac.errors import GacError
from gac.labels.formats import read_labels
from tests.labels.layouts import write, write_images


def read(folder, *lines, clips=("1-1000.avi",)):
    write(folder / "markup.txt", "ID1\tID2\tStart\tEnd\tLabel", *lines)
    for clip in clips:
        write(folder / clip)
    return [(x.video.name, x.label, x.start_s, x.end_s) for x in read_labels(folder).labels]


def test_frames_of_the_recording_become_times_in_its_clips(tmp_path):
    lines = ["[3,4]\t\t;76\t;225\t;WalkTogether", "[2]\t[0,1]\t;1026\t;1050\t;Approach"]
    clips = ["1-100.avi", "1-100.xml", "201-300.avi", "1001-2000.avi", "whole.wmv"]
    assert read(tmp_path, *lines, "[1] [2] ;500 ;600 ;Fight", clips=clips) == [
        ("1-100.avi", "WalkTogether", 3, 4),
        ("201-300.avi", "WalkTogether", 0, 1),
        ("1001-2000.avi", "Approach", 1, 2),
    ]
    assert read_labels((tmp_path / "markup.txt").rename(tmp_path / "Markup.TXT")).labels
    found = read_labels((tmp_path / "Markup.TXT").rename(tmp_path / "markup.txt"))
    last = found.labels[-1]
    assert (last.group, last.split, last.where) == (
        "1001-2000",
        None,
        f"{tmp_path}/markup.txt, line 3",
    )
    assert (found.footage, found.vocabulary.mirrored["Fight"]) == ({}, "Fight")


@pytest.mark.parametrize("step", [1, -1])
def test_a_moment_has_its_most_eventful_activity_in_any_order_of_lines(tmp_path, step):
    lines = [
        "[0,1,2] ;1 ;102 ;InGroup",
        "[3] [4] ;26 ;50 ;Fight",
        "[5] [6] ;41 ;75 ;Fight",
        "[7,8] ;61 ;100 ;WalkTogether",
        "[7,8] ;201 ;205 ;WalkTogether",
    ]
    assert [label[1:] for label in read(tmp_path, *lines[::step])] == [
        ("InGroup", 0, 1),
        ("Fight", 1, 3),
        ("WalkTogether", 3, 4),
        ("WalkTogether", 8, 8.2),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "[3, 4];26;50;walk together",
        "[3][4] ; 026 ; 50.0 ; WALKTOGETHER;\r",
        "[3];;26;50;WalkTogether",
    ],
)
def test_spacing_and_case_make_no_difference(tmp_path, line):
    assert read(tmp_path, line) == [("1-1000.avi", "WalkTogether", 1, 2)]


def test_a_clip_may_be_a_folder_of_images_but_not_both(tmp_path):
    write_images(tmp_path / "11-20", range(11, 21))
    assert read(tmp_path, "[1] [2] ;1 ;99 ;Chase", clips=[]) == [("11-20", "Chase", 0, 0.4)]
    with pytest.raises(GacError, match=r"11-20 and 11-20\.avi hold the same frames"):
        read(tmp_path, "[1] [2] ;1 ;99 ;Chase", clips=["11-20.avi"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("[1,2] 5 9 Fight", r"found '\[1,2\] 5 9 Fight'; a line is"),
        ("[1,2] ;5 ;Fight", "found"),
        ("[1,2] ;5 ;9 ;Dance", "the activity is 'Dance'; it must be one of Fight, "),
        ("[1,2] ;5,826 ;5926 ;Fight", "the first frame is '5,826'"),
        ("[1,2] ;9 ;5 ;Fight", "the frames are 9 to 5"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    with pytest.raises(GacError, match=f"markup.txt, line 2: {message}"):
        read(tmp_path, line)


def test_what_is_missing_is_named(tmp_path):
    with pytest.raises(GacError, match=r"has no markup\.txt"):
        read_labels(tmp_path, "behave")
    with pytest.raises(GacError, match="has no clip named after its first and last frame"):
        read(tmp_path, "[1,2] ;5 ;9 ;Fight", clips=["clip1.wmv"])
