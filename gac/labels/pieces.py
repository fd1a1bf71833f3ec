"""Parts of samples: the within-video protocol's two sides, and single frames."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from gac.errors import GacError
from gac.labels.samples import Sample

Piece = tuple[int, float, float]
"""A sample's position, and the `start_s` and `end_s` of a part of it."""

TRAINING_SHARE = 2 / 3
MIN_CUT_S = 0.2  # A cut leaves no part shorter than this.
ROUNDING_S = 1e-6


def within_video(samples: Sequence[Sample]) -> tuple[list[Piece], list[Piece]]:
    """The Cayley-Klein paper's protocol, as the pieces to train on and those to test on.

    Of each video's labelled time, the first two thirds train and the last third tests, whatever
    the samples' split, fold or group. **This leaks**: the same people, place and often the same
    act are on both sides, so the accuracy says little about new footage.
    """
    by_video = defaultdict(list)
    for sample in samples:
        by_video[sample.video_id].append((sample.start_s, sample.end_s))
    lines_s = {video_id: _dividing_line_s(sorted(own)) for video_id, own in by_video.items()}

    train: list[Piece] = []
    test: list[Piece] = []
    for position, sample in enumerate(samples):
        start_s, end_s, line_s = sample.start_s, sample.end_s, lines_s[sample.video_id]
        for side, first_s, last_s in (
            (train, start_s, min(end_s, line_s)),
            (test, max(start_s, line_s), end_s),
        ):
            # Only where samples overlap can the line still shave a sliver off one. It is dropped.
            if (first_s, last_s) == (start_s, end_s) or not _is_sliver(last_s - first_s):
                side.append((position, first_s, last_s))

    if not test:
        raise GacError(
            "The within-video protocol leaves nothing to test on; "
            f"it needs a video with {MIN_CUT_S / (1 - TRAINING_SHARE):.1f} s or more of labels."
        )
    if len(classes := {samples[position].label for position, _, _ in train}) < 2:
        raise GacError(
            f"The within-video protocol leaves only {sorted(classes)} to train on; it needs two "
            "classes or more in the first two thirds of the videos' labelled time."
        )
    return train, test


def frames_of(pieces: Sequence[Piece], rate_hz: int) -> list[Piece]:
    """A piece for each sampled frame k: [k / rate_hz, (k + 1) / rate_hz), clipped to its piece."""
    return [
        (position, max(start_s, k / rate_hz), min(end_s, (k + 1) / rate_hz))
        for position, start_s, end_s in pieces
        for k in range(
            math.floor((start_s + ROUNDING_S) * rate_hz), math.ceil((end_s - ROUNDING_S) * rate_hz)
        )
    ]


def _dividing_line_s(intervals_s: list[tuple[float, float]]) -> float:
    """When the training share of sorted intervals has passed, with overlaps counted once.

    Rather than cut a sliver off an interval, the line moves to its nearer end.
    """
    passed_s, reached_s, passed_by_end_s = 0.0, 0.0, []
    for start_s, end_s in intervals_s:
        passed_s += max(0.0, end_s - max(start_s, reached_s))
        reached_s = max(reached_s, end_s)
        passed_by_end_s.append(passed_s)
    wanted_s = TRAINING_SHARE * passed_s
    straddling = bisect_left(passed_by_end_s, wanted_s)
    start_s, end_s = intervals_s[straddling]
    line_s = end_s - (passed_by_end_s[straddling] - wanted_s)
    nearer_s = start_s if line_s - start_s < end_s - line_s else end_s
    # Rounded, so that a line that falls on a frame is not a hair to one side of it.
    return nearer_s if _is_sliver(abs(nearer_s - line_s)) else round(line_s, 9)


def _is_sliver(length_s: float) -> bool:
    return length_s < MIN_CUT_S - ROUNDING_S
