import pytest

from gac.errors import GacError
from gac.labels.formats import read_labels


def read_tree(root, *files):
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()
    return {str(x.video.relative_to(root)): (x.label, x.split) for x in read_labels(root).labels}


def test_each_folder_is_a_class_and_stray_files_are_left_out(tmp_path):
    strays = ("labels.csv", "trailer.mp4", "fight/notes.txt", ".trash/a.mp4", "docs/a.pdf")
    frames = (f"noFight/walk/{number:04d}.png" for number in range(30))
    assert read_tree(tmp_path, "fight/a.mp4", "fight/cam 2/b.avi", *frames, *strays) == {
        "fight/a.mp4": ("fight", None),
        "fight/cam 2/b.avi": ("fight", None),
        "noFight/walk": ("noFight", None),
    }


def test_a_top_level_of_splits_gives_the_split(tmp_path):
    assert read_tree(tmp_path, "Training/hug/a.mp4", "val/Hug/b.mp4", "test/kick/c.mp4") == {
        "Training/hug/a.mp4": ("hug", "train"),
        "val/Hug/b.mp4": ("hug", "val"),
        "test/kick/c.mp4": ("kick", "test"),
    }


def test_training_can_be_an_activity(tmp_path):
    labels = read_tree(tmp_path, "training/a.mp4", "match/b.mp4")
    assert labels["training/a.mp4"] == ("training", None)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a.mp4"], "no folders with videos"),
        (["train/a.mp4", "test/b.mp4"], "lacks a split or a class"),
        (["train/hug/a.mp4", "spare/hug/b.mp4"], "spare/hug/b.mp4 lacks a split or a class"),
    ],
)
def test_other_layouts_are_refused(tmp_path, files, message):
    with pytest.raises(GacError, match=message):
        read_tree(tmp_path, *files)


def test_a_broken_link_is_not_silently_left_out(tmp_path):
    (tmp_path / "kick").symlink_to(tmp_path / "not mounted")
    with pytest.raises(GacError, match=r"Cannot read .*kick"):
        read_tree(tmp_path, "hug/a.mp4")
