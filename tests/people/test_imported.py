import numpy as np
import pytest

from gac.people.imported import on_grid
from gac.rows import Rows


def boxes(*rows):
    """From (time, track, x)."""
    time_s, track, x = np.array(sorted(rows), float).reshape(-1, 3).T
    box = (x[:, None] + [0, 0, 10, 20]).astype(np.float32)
    return Rows(time_s, track.astype(np.int32), {"box": box, "confidence": np.ones(len(x), "f")})


def listed(rows):
    x = rows["box"][:, 0].astype(float).round(3)
    return list(zip(rows.time_s.tolist(), rows.track_id.tolist(), x.tolist(), strict=True))


def test_boxes_are_linear_between_annotated_frames():
    rows = on_grid(boxes((0, 1, 0), (0.4, 1, 40), (0.2, 0, 7), (0.6, 0, 9)), 5, 1.0)
    assert listed(rows) == [
        (0, 1, 0), (0.2, 0, 7), (0.2, 1, 20), (0.4, 0, 8), (0.4, 1, 40), (0.6, 0, 9)
    ]  # fmt: skip
    assert rows["confidence"].tolist() == [1] * 6
    assert (rows.time_s.dtype, rows.track_id.dtype, rows["box"].dtype) == ("f8", "i4", "f4")


def test_a_second_is_bridged_and_a_long_absence_is_not():
    rows = on_grid(boxes((0, 0, 0), (1, 0, 10), (3, 0, 30)), 2, 9.0)
    assert listed(rows) == [(0, 0, 0), (0.5, 0, 5), (1, 0, 10), (3, 0, 30)]


def test_a_brief_track_keeps_the_nearest_tick_inside_the_video():
    rows = on_grid(boxes((0.08, 0, 1), (0.12, 1, 2), (0.56, 2, 3)), 5, 0.6)
    assert listed(rows) == [(0, 0, 1), (0.2, 1, 2), (0.4, 2, 3)]
    assert listed(on_grid(boxes((0, 0, 1)), 5, 0.04)) == [(0, 0, 1)]
    assert listed(on_grid(boxes((0.6, 0, 1), (1.9, 0, 2)), 1, 2.0)) == [(1, 0, 1)]


def test_nobody_gives_no_rows():
    assert on_grid(boxes(), 5, 1.0)["box"].shape == (0, 4)


@pytest.mark.parametrize("rate_hz", [1, 3, 5, 25, 30])
def test_it_agrees_with_a_loop_over_tracks(rate_hz):
    rng = np.random.default_rng(rate_hz)
    for frame_count in range(7, 60, 4):
        duration_s, given, expected = frame_count / 25, [], {}
        ticks_s = np.array([k / rate_hz for k in range(99) if k / rate_hz < duration_s])
        for track in range(4):
            times_s = np.arange(rng.integers(frame_count), frame_count, rng.integers(1, 25)) / 25
            x = rng.uniform(0, 500, len(times_s))
            given += [(t, track, value) for t, value in zip(times_s, x, strict=True)]
            first, last = (np.abs(ticks_s - t).argmin() for t in times_s[[0, -1]])
            expected |= {(t, track): np.interp(t, times_s, x) for t in ticks_s[first : last + 1]}
        found = listed(on_grid(boxes(*given), rate_hz, duration_s))
        assert [row[:2] for row in found] == sorted(expected)
        assert {row[:2]: row[2] for row in found} == pytest.approx(expected, abs=0.01)
