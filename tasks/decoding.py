"""A worker's way to a video's frames."""

import threading
from collections.abc import Iterator
from pathlib import Path

from gac.errors import GacError
from gac.tasks.jobs import Place
from gac.video.find import stamp_of
from gac.video.frame import Frame
from gac.video.info import VideoInfo
from gac.video.reader import VideoReader
from gac.video.settings import VideoSettings


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.reader = VideoReader()


_per_thread = _PerThread()


def read_frames(
    place: Place, video: VideoInfo, settings: VideoSettings, start_s: float, end_s: float
) -> Iterator[Frame]:
    """Frames from this thread's long-lived decoder, if the file is the one that was seen."""
    _check_unchanged(place)
    yield from _per_thread.reader.frames(Path(place.path), video, settings, start_s, end_s)
    _check_unchanged(place)


def _check_unchanged(place: Place) -> None:
    # Otherwise one video's results could be stored under another's id.
    if stamp_of(Path(place.path)) != place.stamp:
        raise GacError("the file changed while it was being processed; the next run takes it up")
