from itertools import pairwise

import numpy as np
import pytest

from gac.video.grid import segments_of


def windows(duration_s, segment_s, window_s):
    segments = segments_of("v", duration_s, segment_s)
    return [window for part in segments for window in pairwise(part.window_edges_s(window_s))]


@pytest.mark.parametrize(
    ("duration_s", "expected"),
    [
        (0.04, [(0, 0.04)]),
        (2.9, [(0, 2.9)]),
        (3.0, [(0, 2), (2, 3)]),
        (6.04, [(0, 2), (2, 4), (4, 6.04)]),
    ],
)
def test_a_short_remainder_joins_the_last_window(duration_s, expected):
    assert windows(duration_s, 60, 2) == expected


def test_windows_are_the_same_however_a_video_is_cut():
    for duration_s in np.random.default_rng(0).integers(1, 40_000, 500) / 1000:
        for segment_s, window_s in [(2, 2), (4, 2), (3, 1.5), (6, 0.6)]:
            assert windows(duration_s, segment_s, window_s) == windows(duration_s, 600, window_s)
