"""Tracking people: a detector on key frames, and optical flow between them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from gac.people.assignment import cheapest_pairs
from gac.people.association import MAX_COST, Candidate, joined_path, match_cost
from gac.people.boxes import centres, clipped, covered_share, iou, shifted, sizes, transformed
from gac.people.colour import colour_signatures
from gac.people.detection import Detections, Detector
from gac.people.intervals import Interval, key_intervals
from gac.people.klt import Path, dead_reckoning, follow
from gac.people.settings import TrackSettings
from gac.rows import Rows
from gac.video.frame import Frame

_DOUBTFUL_SHARE = 0.5  # Of `min_confidence`: enough to continue a track, though not to start one.
_DOUBT_COST = 0.7
_DUPLICATE_IOU = 0.6
_HIDDEN_SHARE = 0.6
_MIN_SIDE_PX = 2.0
_CONFIDENCE_HALF_LIFE_S = 2.0
_LOOK_MEMORY = 0.5
_VELOCITY_MEMORY = 0.3


@dataclass(eq=False)
class _Track:
    """One person, as known at the latest key frame. Positions are in image pixels."""

    box: np.ndarray
    look: np.ndarray
    confidence: float
    detected_s: float
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """Over the ground, per second."""
    visible: bool = True
    confirmed: bool = False
    """Whether they were detected more than once."""
    id: int | None = None


@dataclass(frozen=True, eq=False)
class _Trail:
    """What to report of a track in one interval: (frames, 4) boxes, where `shown` (frames,)."""

    track: _Track
    boxes: np.ndarray
    shown: np.ndarray


def track_people(
    frames: Iterable[Frame], detector: Detector, settings: TrackSettings, rate_hz: int
) -> Iterator[tuple[Frame, Rows]]:
    """Yield each of a segment's frames with its rows of `tracks`, about a key interval late.

    Track ids count from 0 in order of appearance. Boxes lie inside the frame and have an area.
    """
    key_ticks = max(1, round(settings.key_interval_s * rate_hz))
    tracker = _Tracker(detector, settings, key_ticks)
    for interval in key_intervals(frames, key_ticks, rate_hz):
        yield from tracker.track(interval)


class _Tracker:
    """Carries the tracks from each interval to the next."""

    def __init__(self, detector: Detector, settings: TrackSettings, key_ticks: int) -> None:
        self._detector = detector
        self._settings = settings
        self._key_ticks = key_ticks
        self._tracks: list[_Track] = []
        self._last_frame: Frame | None = None
        self._id_count = 0

    def track(self, interval: Interval) -> Iterator[tuple[Frame, Rows]]:
        """The interval's frames with their rows, but for a last frame that the next one shares."""
        first, last = interval.frames[0], interval.frames[-1]
        if interval.after_cut:
            self._tracks = []
        if first is not self._last_frame:
            self._resume(interval)
        worth_detecting = interval.continues or 2 * (last.tick - first.tick) >= self._key_ticks
        found = self._detect(last, interval) if worth_detecting else None
        trails = self._advance(interval, found)
        self._last_frame = last
        for index, frame in enumerate(interval.frames[: -1 if interval.continues else None]):
            yield frame, self._rows(frame, index, trails)

    def _resume(self, interval: Interval) -> None:
        """Detect in a first frame that follows no other, and look for those seen before the gap."""
        first = interval.frames[0]
        gap_s = first.time_s - (self._last_frame or first).time_s
        self._forget(first.time_s)
        for track in self._tracks:
            track.box, track.visible = shifted(track.box, track.velocity * gap_s), False
        self._advance(Interval([first], interval.camera[:1]), self._detect(first, interval))

    def _detect(self, frame: Frame, interval: Interval) -> Detections:
        """The most prominent detections, inside the frame and without duplicates."""
        found = self._detector.detect(frame, interval.frames)
        found = Detections(clipped(found.boxes.astype(float), frame.image.shape), found.confidence)
        found = found.take(
            (found.confidence >= _DOUBTFUL_SHARE * self._settings.min_confidence)
            & (sizes(found.boxes).min(axis=1) >= _MIN_SIDE_PX)
        )
        found = found.take(np.argsort(-found.confidence, kind="stable"))
        repeats = np.triu(iou(found.boxes[:, None], found.boxes) > _DUPLICATE_IOU, 1).any(axis=0)
        found = found.take(~repeats)
        return found.take(self._most_prominent(found.boxes, found.confidence))

    def _advance(self, interval: Interval, found: Detections | None) -> list[_Trail]:
        """Bring the tracks to the interval's last frame, where `found` were detected, if sought."""
        last = interval.frames[-1]
        forward = [
            (follow if track.visible else dead_reckoning)(interval, track.box, track.velocity)
            for track in self._tracks
        ]
        sightings = self._sightings(last, found) if found is not None else []
        backward = [follow(interval.backward, each.box, each.velocity) for each in sightings]
        partner = dict(
            cheapest_pairs(self._costs(interval, forward, sightings, backward), MAX_COST)
        )

        trails = [
            _continued(interval, self._tracks[i], forward[i], sightings[j], backward[j])
            for i, j in partner.items()
        ]
        for j, (sighting, path) in enumerate(zip(sightings, backward, strict=True)):
            if j not in partner.values() and sighting.confidence >= self._settings.min_confidence:
                trails.append(_begun(interval, sighting, path, trails))
        for i, (track, path) in enumerate(zip(self._tracks, forward, strict=True)):
            if i not in partner:
                trails.append(_missed(interval, track, path, trails, sought=found is not None))
        self._tracks = [trail.track for trail in trails]
        self._forget(last.time_s)
        return trails

    @staticmethod
    def _sightings(frame: Frame, found: Detections) -> list[_Track]:
        looks = colour_signatures(frame.image, found.boxes)
        return [
            _Track(box, look, float(confidence), frame.time_s)
            for box, look, confidence in zip(found.boxes, looks, found.confidence, strict=True)
        ]

    def _costs(
        self, interval: Interval, forward: list[Path], sightings: list[_Track], backward: list[Path]
    ) -> np.ndarray:
        cost = np.empty((len(self._tracks), len(sightings)))
        for i, (track, ahead) in enumerate(zip(self._tracks, forward, strict=True)):
            steady = dead_reckoning(interval, track.box, track.velocity).boxes[-1]
            for j, (sighting, behind) in enumerate(zip(sightings, backward, strict=True)):
                cost[i, j] = match_cost(
                    Candidate(ahead.boxes, track.look),
                    steady,
                    Candidate(behind.boxes[::-1], sighting.look),
                    sighting.detected_s - track.detected_s,
                ) + _DOUBT_COST * (sighting.confidence < self._settings.min_confidence)
        return cost

    def _forget(self, time_s: float) -> None:
        limit_s = self._settings.max_occlusion_s + 1e-6
        self._tracks = [track for track in self._tracks if time_s - track.detected_s <= limit_s]

    def _most_prominent(self, boxes: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """Positions of the `max_people` boxes of greatest height times confidence."""
        order = np.argsort(-sizes(boxes)[:, 1] * confidence, kind="stable")
        return np.sort(order[: self._settings.max_people])

    def _rows(self, frame: Frame, index: int, trails: list[_Trail]) -> Rows:
        trails = [trail for trail in trails if trail.shown[index]]
        boxes = np.reshape([trail.boxes[index] for trail in trails], (-1, 4))
        boxes = clipped(boxes, frame.image.shape).astype(np.float32)
        confidence = np.array([_confidence(trail.track, frame) for trail in trails], np.float32)
        kept = np.flatnonzero(sizes(boxes).min(axis=1) >= _MIN_SIDE_PX)
        kept = kept[self._most_prominent(boxes[kept], confidence[kept])]
        ids = np.array([self._id_of(trails[position].track) for position in kept], np.int32)
        rows = Rows.at(
            frame.time_s, ids, box=frame.to_display(boxes[kept]), confidence=confidence[kept]
        )
        return rows.take(np.argsort(ids))

    def _id_of(self, track: _Track) -> int:
        """Ids are given out on first report, so that none goes unused."""
        if track.id is None:
            track.id, self._id_count = self._id_count, self._id_count + 1
        return track.id


def _confidence(track: _Track, frame: Frame) -> float:
    """The latest detection's score, which fades once that is in the past."""
    unseen_s = max(frame.time_s - track.detected_s, 0)
    return track.confidence * 0.5 ** (unseen_s / _CONFIDENCE_HALF_LIFE_S)


def _continued(
    interval: Interval, track: _Track, forward: Path, sighting: _Track, backward: Path
) -> _Trail:
    """Update a track that was detected again."""
    boxes = joined_path(interval, forward, backward)
    if track.confirmed or track.visible:
        measured = _ground_velocity(interval, boxes)
        track.velocity = measured + track.confirmed * _VELOCITY_MEMORY * (track.velocity - measured)
    track.look = sighting.look + _LOOK_MEMORY * (track.look - sighting.look)
    track.box, track.confidence = sighting.box, sighting.confidence
    track.detected_s, track.visible, track.confirmed = sighting.detected_s, True, True
    return _Trail(track, boxes, np.ones(len(boxes), bool))


def _begun(interval: Interval, track: _Track, backward: Path, others: list[_Trail]) -> _Trail:
    """Start a track, from as far back as its person can be followed."""
    taken = [(other.boxes[::-1], other.shown[::-1]) for other in others]
    shown = _while_distinct(backward, taken)
    shown[0] = True
    track.velocity = _ground_velocity(interval, backward.boxes[::-1])
    return _Trail(track, backward.boxes[::-1], shown[::-1])


def _missed(
    interval: Interval, track: _Track, forward: Path, others: list[_Trail], sought: bool
) -> _Trail:
    """Keep a track that was not detected, and report it for as long as it can be followed."""
    shown = _while_distinct(forward, [(other.boxes, other.shown) for other in others])
    if not sought:
        shown[:] = track.visible
    track.visible = bool(shown[-1]) and track.confirmed
    steady = dead_reckoning(interval, track.box, track.velocity)
    track.box = (forward if shown[-1] else steady).boxes[-1]
    return _Trail(track, forward.boxes, shown)


def _while_distinct(path: Path, taken: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """(frames,) true until a path is lost or runs into someone whose place is better known."""
    clear = np.arange(len(path.boxes)) < path.followed
    for boxes, shown in taken:
        clear &= ~shown | (covered_share(path.boxes, boxes) < _HIDDEN_SHARE)
    return np.logical_and.accumulate(clear)


def _ground_velocity(interval: Interval, boxes: np.ndarray) -> np.ndarray:
    carried = transformed(boxes[0], interval.camera[-1])
    return (centres(boxes[-1]) - centres(carried)) / (interval.elapsed_s[-1] or np.inf)
