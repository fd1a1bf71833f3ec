import numpy as np
import pytest

from gac.classifier import Clip
from gac.extraction import NOBODY
from gac.linear.prominence import prominence
from gac.motion.descriptor import BLOCKS, WIDTH, describe
from gac.rows import SCENE, Rows


def clip_of(shares, surprises, heights):
    """A scene and some people who keep up the same motion for a second."""
    tallies = np.zeros((len(shares) + 1, WIDTH))
    tallies[1:, BLOCKS["moving"].start] = shares
    tallies[1:, BLOCKS["mean"].start + 2] = np.multiply(shares, surprises)
    ids, features = np.arange(SCENE, len(shares)), describe(tallies)
    boxes = np.outer(heights, [0, 0, 0.5, 1]).astype(np.float32)
    rows = {
        "tracks": [Rows.at(time_s, ids[1:], box=boxes) for time_s in np.arange(10) / 10],
        "motion": [Rows.at(time_s, ids, features=features) for time_s in np.arange(5) / 5],
        "appearance": [Rows.at(time_s, ids, features=features) for time_s in (0, 0.5)],
    }
    return Clip(0.0, 1.0, (640, 480), {stage: Rows.concat(parts) for stage, parts in rows.items()})


@pytest.mark.parametrize(("stage", "moments"), [("motion", 5), ("appearance", 2)])
def test_people_weigh_by_moving_share_surprise_and_area(stage, moments):
    clip = clip_of([0.8, 0.4, 0.8, 0.8, 0], [20, 20, 5, 20, 0], [100, 100, 100, 50, 100])
    weights = prominence(clip, stage)
    assert weights / weights[0] == pytest.approx([1, 0.5, 0.25, 0.25, 0] * moments, abs=0.01)


def test_rows_that_date_from_before_any_box_weigh_nothing():
    rows = {**clip_of([0.5], [20], [100]).rows, "tracks": NOBODY}
    assert prominence(Clip(0.0, 1.0, (640, 480), rows), "appearance").tolist() == [0, 0]
