"""A video's results in other tools' formats."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gac.errors import GacError
from gac.flows.intake import take_in
from gac.flows.session import Session
from gac.people.interpolate import boxes_at
from gac.stages import TRACKS
from gac.storage.graphs import semantic_graph
from gac.storage.tables.by_video import Linker
from gac.video.find import find_videos
from gac.video.info import VideoInfo
from gac.video.reader import VideoReader


def export_mot(session: Session, video: str | Path) -> Iterator[str]:
    """MOTChallenge lines with the boxes in every frame of a file.

    Each is `frame,id,left,top,width,height,confidence,-1,-1,-1`. Frames and ids count from 1.
    """
    path, info = _identify(session, video)
    snapshot = session.store.snapshot()
    if not (whole := snapshot.stage(snapshot.catalog.video(info.video_id), TRACKS)):
        raise GacError(f"{video} has no tracks yet: `gac run` it first")
    if not info.frame_count:
        raise GacError(f"{video} has no frames to number: query its boxes in `tracks`")
    if not (tracks := Linker(session.store.outputs).rows(whole)):
        return
    with VideoReader() as reader:
        times_s = reader.frame_times(path, info)
    rows = boxes_at(tracks, times_s, snapshot.recipes[whole.recipe].settings.video.rate_hz)
    frames = np.searchsorted(times_s, rows.time_s) + 1
    for frame, track, (x1, y1, x2, y2), confidence in zip(
        frames, rows.track_id + 1, rows["box"].tolist(), rows["confidence"], strict=True
    ):
        box = f"{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f}"
        yield f"{frame},{track},{box},{confidence:.3f},-1,-1,-1"


def export_graph(
    session: Session, video: str | Path, model: str, at_s: float = 0
) -> dict[str, Any]:
    """The semantic graph that a model inferred for the window at a moment, as plain data."""
    store = session.store
    store.models.latest(model)
    _, info = _identify(session, video)
    return semantic_graph(store, store.catalog.video(info.video_id), model, at_s)


def _identify(session: Session, video: str | Path) -> tuple[Path, VideoInfo]:
    """A video that the store knows: by the content at a path, else by the path, else by its id."""
    session.store.require()
    catalog, path = session.store.refresh(), Path(video).absolute()
    info = catalog.last_video_at(str(path))
    if content := catalog.contents.get(str(video)):
        path, info = Path(catalog.video(str(video)).path), content.info
    elif not info or (info.frame_count and path.exists()):
        sightings = take_in(session, find_videos([Path(video)])).sightings
        if len(sightings) != 1:
            raise GacError(f"{video} must be one video, and holds {len(sightings)}")
        if not (content := catalog.contents.get(sightings[0].video_id or "")):
            raise GacError(sightings[0].error or f"{video} is not in the store: `gac run` it first")
        path, info = Path(sightings[0].path), content.info
    return path, info
