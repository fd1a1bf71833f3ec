"""Computing a segment's missing stages, in one decoding."""

import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from gac.errors import GacError
from gac.extraction import ExtractorError, extract, replay
from gac.extractor import Extractor, SegmentGrid
from gac.people.detectors import make_detector
from gac.people.tracker import track_people
from gac.rows import Rows
from gac.stages import STAGES
from gac.storage.catalog import Failure
from gac.storage.outputs import Outputs
from gac.storage.recipes import Recipe
from gac.tasks.jobs import ExtractJob, failure_of
from gac.video.find import stamp_of
from gac.video.frame import Frame
from gac.video.grid import Segment
from gac.video.reader import VideoReader
from gac.weights import fetch

_REPORT_EVERY_S = 2.0


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.reader = VideoReader()


_per_thread = _PerThread()


def extract_segment(
    outputs: Outputs, job: ExtractJob, reached: Callable[[float], None]
) -> Failure | None:
    """Write what is missing, calling `reached` with the seconds done so far.

    What goes wrong with this video alone is returned. What would go wrong with any, such as
    weights that do not load or a full disk, is raised.
    """
    missing = [recipe for recipe in job.missing if not outputs.exists(job.output(recipe))]
    if not missing:
        return None
    features = {recipe.id: recipe for recipe in missing if recipe.upstream}
    extractors = {key: _extractor(recipe, job.segment) for key, recipe in features.items()}
    tracks_output = job.output(job.tracks)
    stored = outputs.read(tracks_output) if outputs.exists(tracks_output) else None
    tracked = _tracked(job, stored, reached)
    try:
        tracks, rows = extract(tracked, extractors, job.segment.end_s)
        _check_unchanged(job)
    except ExtractorError as error:
        return failure_of(job.output(features[error.name]), error.__cause__ or error)
    except Exception as error:
        return failure_of(job.output(missing[0]), error)

    if stored is None and not outputs.create(tracks_output, tracks):
        # Another run wrote its tracks first. Networks are not bit-exact, so start over from those.
        return extract_segment(outputs, job, reached)
    for key, recipe in features.items():
        outputs.create(job.output(recipe), rows[key], tracks_output)
    return None


def _extractor(recipe: Recipe, segment: Segment) -> Extractor:
    settings = recipe.settings
    edges_s = np.array(segment.window_edges_s(settings.windows.length_s))
    weights = [fetch(recipe.weights)] if recipe.weights else []
    build = resolve_name(STAGES[recipe.stage].extractor or "")
    grid = SegmentGrid(settings.video.rate_hz, edges_s)
    return build(getattr(settings, recipe.stage), grid, *weights)


def _tracked(
    job: ExtractJob, stored: Rows | None, reached: Callable[[float], None]
) -> Iterable[tuple[Frame, Rows]]:
    if stored is not None:
        return replay(_frames(job, job.segment.end_s, reached), stored)
    settings, weights = job.tracks.settings, job.tracks.weights
    detector = make_detector(settings.tracks, fetch(weights) if weights else None)
    frames = _frames(job, job.segment.end_s + settings.tracks.overlap_s, reached)
    return track_people(frames, detector, settings.tracks, settings.video.rate_hz)


def _frames(job: ExtractJob, end_s: float, reached: Callable[[float], None]) -> Iterator[Frame]:
    _check_unchanged(job)
    start_s = reported_s = job.segment.start_s
    settings = job.tracks.settings.video
    for frame in _per_thread.reader.frames(Path(job.path), job.video, settings, start_s, end_s):
        yield frame
        if reported_s + _REPORT_EVERY_S <= frame.time_s < job.segment.end_s:
            reported_s = frame.time_s
            reached(reported_s - start_s)


def _check_unchanged(job: ExtractJob) -> None:
    # Otherwise one video's results could be stored under another's id.
    if stamp_of(Path(job.path)) != job.stamp:
        raise GacError("the file changed while it was being processed; the next run takes it up")
