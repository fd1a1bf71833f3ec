"""The tables whose rows each belong to one video, and lie in that video's partition."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from gac.people.link import link_segments
from gac.rows import SCENE, Rows
from gac.storage.catalog import Video
from gac.storage.clips import join_segments
from gac.storage.models import Model
from gac.storage.outputs import Outputs
from gac.storage.tables.schemas import SCHEMAS, table_of
from gac.storage.tables.snapshot import Snapshot, Whole


def video_row(video: Video) -> dict[str, Any]:
    return {
        "video_id": video.video_id,
        "path": video.path,
        "source": video.source,
        "start_time": video.start_time,
        "duration_s": video.info.duration_s,
        "width": video.info.width,
        "height": video.info.height,
    }


def path_rows(snapshot: Snapshot, video: Video) -> list[dict[str, Any]]:
    return [
        {
            "video_id": video.video_id,
            "path": sighting.path,
            "present": snapshot.catalog.holds(sighting),
            "seen_at": sighting.seen_at,
        }
        for sighting in snapshot.catalog.paths(video.video_id)
    ]


def linked_rows(outputs: Outputs, whole: Whole) -> Rows:
    """All of a video's rows of one stage, with video-wide track ids."""
    parts = [outputs.read(output) for output in whole.outputs()]
    if len(parts) == 1:
        return parts[0]
    return join_segments(parts, whole.segments, _track_ids(outputs, whole))


def tracks_table(outputs: Outputs, whole: Whole) -> pa.Table:
    rows = linked_rows(outputs, whole)
    return table_of(
        "tracks",
        len(rows),
        video_id=whole.video_id,
        track_id=rows.track_id,
        time_s=rows.time_s,
        **dict(zip(("x1", "y1", "x2", "y2"), rows["box"].T, strict=True)),
        confidence=rows["confidence"],
        origin="detected",
    )


def outputs_tables(outputs: Outputs, wholes: list[Whole]) -> Iterator[pa.Table]:
    """The index of current stage files, which also maps their local track ids."""
    links: dict[tuple[str, str], list[np.ndarray]] = {}
    rows = []
    for whole in wholes:
        if (key := (whole.video_id, whole.tracks_recipe)) not in links:
            links[key] = _track_ids(outputs, whole)
        rows += [
            {
                "video_id": whole.video_id,
                "stage": whole.stage,
                "recipe": whole.recipe,
                "tracks_recipe": whole.tracks_recipe,
                "start_s": output.segment.start_s,
                "end_s": output.segment.end_s,
                "file": output.key,
                "track_ids": track_ids,
            }
            for output, track_ids in zip(whole.outputs(), links[key], strict=True)
        ]
    yield pa.Table.from_pylist(rows, SCHEMAS["outputs"])


def scores_table(outputs: Outputs, whole: Whole, model: Model) -> pa.Table:
    rows = linked_rows(outputs, whole)
    probabilities, classes = rows["probabilities"], pa.array(model.card.classes)
    count, width = len(rows), len(classes)
    return table_of(
        "scores",
        count,
        model=model.name,
        model_version=model.version,
        video_id=whole.video_id,
        start_s=rows.time_s,
        end_s=rows["end_s"],
        label=classes.take(probabilities.argmax(axis=1)),
        confidence=probabilities.max(axis=1),
        probabilities=pa.MapArray.from_arrays(
            np.arange(count + 1) * width,
            classes.take(np.tile(np.arange(width), count)),
            probabilities.ravel(),
        ),
        key_track_id=np.ma.masked_equal(rows.track_id, SCENE),
        key_time_s=rows["key_time_s"],
    )


def _track_ids(outputs: Outputs, whole: Whole) -> list[np.ndarray]:
    return link_segments([outputs.read(tracks) for tracks in whole.tracks()])
