"""Stage outputs: one immutable Parquet file per stage, recipe and segment."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gac.errors import GacError
from gac.rows import Rows
from gac.storage.files import Files, parquet_bytes
from gac.video.grid import Segment, to_ms
from gac.video.info import VideoInfo

SCORES = "scores"
"""A model's scores are stored like a stage's rows, with `name@version` as their recipe."""


@dataclass(frozen=True, slots=True)
class Output:
    """The name of one file."""

    stage: str
    recipe: str
    segment: Segment

    @property
    def key(self) -> str:
        video_id, start_ms, end_ms = (
            self.segment.video_id,
            self.segment.start_ms,
            self.segment.end_ms,
        )
        name = f"{video_id}_{start_ms:09d}_{end_ms:09d}.parquet"
        return f"stages/{self.stage}/{self.recipe}/{video_id[:2]}/{name}"


class Outputs:
    """Reads and writes stage outputs."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def exists(self, output: Output) -> bool:
        return self._files.path(output.key).exists()

    def create(self, output: Output, rows: Rows, tracks: Output | None = None) -> bool:
        """Write an output unless it exists, and say whether this call wrote it.

        `tracks` is the file whose local track ids the rows use.
        """
        table = _to_table(rows)
        if tracks:
            upstream = {"tracks_recipe": tracks.recipe, "tracks_digest": self._digest(tracks)}
            table = table.replace_schema_metadata(upstream)
        content = parquet_bytes(table, use_dictionary=False, write_statistics=["time_s"])
        return self._files.create(output.key, content)

    def read(self, output: Output) -> Rows:
        """An output's rows, once it is sure that their track ids still mean the same people."""
        table = self._files.read_table(output.key)
        if metadata := table.schema.metadata:
            tracks = Output("tracks", metadata[b"tracks_recipe"].decode(), output.segment)
            if self._digest(tracks) != metadata[b"tracks_digest"].decode():
                raise GacError(
                    f"{self._files.path(output.key)} was made from other tracks than the store "
                    "now holds: delete it, and run `gac backfill`"
                )
        return _to_rows(table)

    def inventory(self) -> "Inventory":
        """What exists, from one listing."""
        names, found = self._files.names, Inventory()
        for stage in names("stages"):
            for recipe in names(f"stages/{stage}"):
                for shard in names(f"stages/{stage}/{recipe}"):
                    for name in names(f"stages/{stage}/{recipe}/{shard}"):
                        video_id, start_ms, end_ms = name.removesuffix(".parquet").split("_")
                        found.add(stage, recipe, Segment(video_id, int(start_ms), int(end_ms)))
        return found

    def _digest(self, output: Output) -> str:
        return hashlib.sha256(self._files.read(output.key)).hexdigest()


class Inventory:
    """The outputs that existed at one moment."""

    def __init__(self) -> None:
        self._segments: dict[tuple[str, str], dict[str, list[Segment]]] = defaultdict(dict)

    def add(self, stage: str, recipe: str, segment: Segment) -> None:
        self._segments[segment.video_id, stage].setdefault(recipe, []).append(segment)

    def segments(self, video_id: str, stage: str, recipe: str) -> list[Segment]:
        """A video's finished segments, in order."""
        return self._segments.get((video_id, stage), {}).get(recipe, [])

    def whole_recipes(self, video: VideoInfo, stage: str) -> list[str]:
        """The recipes under which a stage covers all of a video."""
        return [
            recipe
            for recipe, segments in self._segments.get((video.video_id, stage), {}).items()
            if sum(part.end_ms - part.start_ms for part in segments) == to_ms(video.duration_s)
        ]


def _to_table(rows: Rows) -> pa.Table:
    fields = [pa.field("time_s", pa.float64()), pa.field("local_track_id", pa.int32())]
    arrays = [pa.array(rows.time_s), pa.array(rows.track_id)]
    for name, values in rows.columns.items():
        array = pa.array(values.ravel())
        if values.ndim > 1:
            offsets = np.arange(len(values) + 1, dtype=np.int64) * np.prod(values.shape[1:])
            array = pa.LargeListArray.from_arrays(offsets, array)
        fields.append(pa.field(name, array.type, metadata={"shape": json.dumps(values.shape[1:])}))
        arrays.append(array)
    return pa.table(arrays, schema=pa.schema(fields))


def _to_rows(table: pa.Table) -> Rows:
    columns = {}
    for field in list(table.schema)[2:]:
        shape = json.loads(field.metadata[b"shape"])
        array = table[field.name].combine_chunks()
        values = (array.flatten() if shape else array).to_numpy(zero_copy_only=False, writable=True)
        columns[field.name] = values.reshape(len(table), *shape)
    return Rows(np.array(table["time_s"]), np.array(table["local_track_id"]), columns)
