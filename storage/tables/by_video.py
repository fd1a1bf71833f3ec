"""The tables whose rows each belong to one video, and lie in that video's partition."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from gac.people.link import link_segments
from gac.rows import Rows
from gac.storage.catalog import Video
from gac.storage.clips import join_segments
from gac.storage.outputs import Output, Outputs
from gac.storage.recipes import Recipe
from gac.storage.tables.schemas import SCHEMAS, table_of
from gac.storage.tables.snapshot import Snapshot, Whole


class Linker:
    """Reads whole videos with video-wide track ids, linking each video's segments once."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self._links: dict[tuple[str, str], list[np.ndarray]] = {}

    def track_ids(self, whole: Whole) -> list[np.ndarray]:
        """For each segment, the video-wide id of each local one."""
        if (key := (whole.video_id, whole.tracks_recipe)) not in self._links:
            self._links[key] = link_segments(list(map(self._outputs.read, whole.tracks())))
        return self._links[key]

    def rows(self, whole: Whole, stage: str | None = None) -> Rows | None:
        """The rows of `whole`, or of a stage that is written along with it where there are any."""
        outputs = [Output(stage or whole.stage, whole.recipe, part) for part in whole.segments]
        found = [n for n, output in enumerate(outputs) if not stage or self._outputs.exists(output)]
        parts = [self._outputs.read(outputs[n]) for n in found]
        if not parts or len(outputs) == 1:
            return parts[0] if parts else None
        ids = self.track_ids(whole)
        return join_segments(parts, [whole.segments[n] for n in found], [ids[n] for n in found])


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
            "present": video.has_frames and snapshot.catalog.holds(sighting),
            "seen_at": sighting.seen_at,
        }
        for sighting in snapshot.catalog.paths(video.video_id)
    ]


def tracks_tables(
    linker: Linker, wholes: list[Whole], recipes: dict[str, Recipe]
) -> Iterator[pa.Table]:
    for whole in wholes:
        if rows := linker.rows(whole):
            yield table_of(
                "tracks",
                len(rows),
                video_id=whole.video_id,
                track_id=rows.track_id,
                time_s=rows.time_s,
                **dict(zip(("x1", "y1", "x2", "y2"), rows["box"].T, strict=True)),
                confidence=rows["confidence"],
                origin="imported" if recipes[whole.recipe].settings.tracks.imported else "detected",
            )


def outputs_tables(linker: Linker, wholes: list[Whole]) -> Iterator[pa.Table]:
    """The index of current stage files, which also maps their local track ids."""
    rows = [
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
        for whole in wholes
        for output, track_ids in zip(whole.outputs(), linker.track_ids(whole), strict=True)
    ]
    yield pa.Table.from_pylist(rows, SCHEMAS["outputs"])
