import numpy as np
import pytest

from gac.errors import GacError
from gac.labels.pieces import frames_of, within_video
from gac.labels.samples import Sample


def sample(video, start_s, end_s, label="x"):
    return Sample(video, start_s, end_s, label, None, None, "test")


def sides(*intervals_s):
    """Of one video, beside another whose class makes the protocol possible."""
    samples = [*(sample("a", *interval) for interval in intervals_s), sample("b", 0, 3, "y")]
    train, test = within_video(samples)
    assert (train.pop()[1:], test.pop()[1:]) == ((0, 2), (2, 3))
    return train, test


def test_the_line_counts_labelled_time_only_and_cuts_the_sample_on_it():
    assert sides((100, 106), (0, 3)) == ([(0, 100, 103), (1, 0, 3)], [(0, 103, 106)])


def test_overlapping_time_counts_once():
    assert sides((0, 6), (1, 2), (3, 9)) == ([(0, 0, 6), (1, 1, 2), (2, 3, 6)], [(2, 6, 9)])


@pytest.mark.parametrize("edge_s", [5.9, 6.1])
def test_the_line_moves_rather_than_cut_a_sliver(edge_s):
    assert sides((0, edge_s), (edge_s, 9)) == ([(0, 0, edge_s)], [(1, edge_s, 9)])


def test_a_video_too_short_to_cut_trains():
    assert sides((0, 0.04)) == ([(0, 0, 0.04)], [])


def test_random_videos_are_divided_as_counting_their_frames_does():
    rng = np.random.default_rng(0)
    for _ in range(200):
        starts = rng.integers(500, size=rng.integers(1, 8))
        spans = [(start, start + rng.integers(15, 100)) for start in starts]
        frames = sorted({frame for span in spans for frame in range(*span)})
        train, test = sides(*((start / 25, end / 25) for start, end in spans))
        line_s = max(end_s for _, _, end_s in train)
        assert line_s <= min(start_s for _, start_s, _ in test)
        assert abs(np.searchsorted(frames, line_s * 25 - 1e-6) - len(frames) * 2 / 3) <= 6
        assert min(end_s - start_s for _, start_s, end_s in train + test) > 0.1999


def test_a_side_without_enough_is_refused():
    with pytest.raises(GacError, match=r"nothing to test on; .* 0\.6 s"):
        within_video([sample("a", 0, 0.4), sample("b", 0, 0.4, "y")])
    with pytest.raises(GacError, match=r"only \['x'\] to train on"):
        within_video([sample("a", 0, 8), sample("a", 8, 9, "y")])


def test_frames_are_clipped_to_their_piece():
    expected = [(7, 0.3, 0.4), (7, 0.4, 0.6), (7, 0.6, 0.7), (2, 1.05, 1.1)]
    assert frames_of([(7, 0.3, 0.7), (2, 1.05, 1.1)], 5) == expected


def test_rounding_neither_adds_nor_loses_a_frame():
    pieces = [(k, k * 0.04, (k + 10) * 0.04) for k in range(1000)]
    assert (
        np.bincount([position for position, _, _ in frames_of(pieces, 25)]).tolist() == [10] * 1000
    )
