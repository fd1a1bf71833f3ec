from collections import Counter

import av
import numpy as np
import pytest

from gac.labels.formats import read_labels
from gac.synthetic.archive import RECORDING_SCRIPT, write_archive
from gac.synthetic.scenes import ACTIVITIES


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic") / "new folder"
    write_archive(folder, clips_per_activity=2)
    return folder


def decode(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="gray").astype(np.int16) for frame in container.decode()]


def test_each_group_has_one_clip_of_each_activity_under_a_neutral_name(archive):
    labels = read_labels(archive / "labels.csv").labels
    assert {label.video for label in labels} == set((archive / "clips").iterdir())
    assert Counter((label.group, label.label) for label in labels) == {
        (group, activity): 1 for group in ("scene-1", "scene-2") for activity in ACTIVITIES
    }
    assert not any(label.label in label.video.name for label in labels)
    assert len(decode(labels[-1].video)) == 30


@pytest.mark.parametrize("camera", RECORDING_SCRIPT)
def test_recordings_change_when_the_script_says_and_not_between_files(archive, camera):
    files = sorted((archive / "cameras" / camera).iterdir())
    assert [file.name for file in files] == ["2026-03-14_090000.mp4", "2026-03-14_090008.mp4"]
    frames = np.stack([frame for file in files for frame in decode(file)])
    script = RECORDING_SCRIPT[camera]
    assert len(frames) == 15 * script[-1].end_s
    changed = (np.abs(np.diff(frames, axis=0)) > 30).sum(axis=(1, 2))
    cuts_s = sorted((np.argsort(changed)[-2:] + 1) / 15)
    assert cuts_s == [stretch.start_s for stretch in script[1:]]


def test_no_recording_shares_a_backdrop_with_a_clip(archive):
    clips = [decode(path)[0] for path in archive.glob("clips/*.mp4")]
    for path in archive.glob("cameras/*/*090000.mp4"):
        skyline = decode(path)[0][:80]
        assert min(np.abs(skyline - clip[:80]).mean() for clip in clips) > 5
