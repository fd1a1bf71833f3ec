"""Tracks in other tools' formats."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gac.errors import GacError
from gac.flows.intake import take_in
from gac.flows.session import Session
from gac.people.interpolate import boxes_at
from gac.stages import TRACKS
from gac.storage.tables.by_video import linked_rows
from gac.video.find import find_videos
from gac.video.reader import VideoReader


def export_mot(session: Session, video: str | Path) -> Iterator[str]:
    """MOTChallenge lines with the boxes in every frame of a file.

    Each is `frame,id,left,top,width,height,confidence,-1,-1,-1`. Frames and ids count from 1.
    """
    store = session.store
    store.require()
    snapshot = store.snapshot()
    catalog = snapshot.catalog
    intake = take_in(session, find_videos([Path(video)]))
    if len(intake.sightings) != 1:
        raise GacError(f"{video} must be one video, and holds {len(intake.sightings)}")
    seen = intake.sightings[0]
    content = catalog.contents.get(seen.video_id or "")
    whole = content and snapshot.stage(catalog.video(content.info.video_id), TRACKS)
    if not content or not whole:
        raise GacError(seen.error or f"{video} has no tracks yet: `gac run` it first")

    with VideoReader() as reader:
        times_s = reader.frame_times(Path(seen.path), content.info)
    rate_hz = snapshot.recipes[whole.recipe].settings.video.rate_hz
    rows = boxes_at(linked_rows(store.outputs, whole), times_s, rate_hz)
    frames = np.searchsorted(times_s, rows.time_s) + 1
    for frame, track, (x1, y1, x2, y2), confidence in zip(
        frames, rows.track_id + 1, rows["box"].tolist(), rows["confidence"], strict=True
    ):
        box = f"{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f}"
        yield f"{frame},{track},{box},{confidence:.3f},-1,-1,-1"
