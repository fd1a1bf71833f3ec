"""Events and coverage, which run across files and so have a partition per source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gac.storage.catalog import Video
from gac.storage.tables.schemas import SCHEMAS, table_of
from gac.timeline import MAX_GAP_MS, first_come, run_starts, seconds_by_hour
from gac.video.grid import to_ms

WINDOW_COLUMNS = [name for name in SCHEMAS["scores"].names if name != "probabilities"]


@dataclass(frozen=True)
class _Windows:
    """Rows of `scores` in the timeline's order, with each one's file and place on it."""

    scores: pa.Table
    file_rank: np.ndarray
    start_ms: np.ndarray
    end_ms: np.ndarray


class Timeline:
    """One source's videos, laid out in milliseconds since 1970.

    Videos with no start time come after the rest, well apart, so that each stands alone.
    """

    def __init__(self, videos: Sequence[Video], scores: pa.Table) -> None:
        timed = sorted(
            (to_ms(video.start_time.timestamp()), -video.info.duration_s, index)
            for index, video in enumerate(videos)
            if video.start_time
        )
        ordered = [videos[index] for *_, index in timed]
        ordered += [video for video in videos if not video.start_time]
        self._source, self._timed_count = videos[0].source, len(timed)
        self._video_ids = pa.array([video.video_id for video in ordered])
        self._duration_ms = np.array([to_ms(video.info.duration_s) for video in ordered])

        origins = np.array([start for start, *_ in timed], np.int64)
        timed_end = (origins + self._duration_ms[: len(timed)]).max(initial=0)
        spacing = self._duration_ms.max() + 2 * MAX_GAP_MS
        untimed = timed_end + spacing * np.arange(1, len(ordered) - len(timed) + 1)
        self._origin_ms = np.concatenate([origins, untimed])
        self._scores = scores.filter(pc.is_in(scores["video_id"], self._video_ids))

    def events(self) -> Iterator[pa.Table]:
        """Each model's runs of like windows."""
        for model, windows in self._windows_by_model().items():
            start_ms = first_come(windows.file_rank, windows.start_ms, windows.end_ms)
            new = np.flatnonzero(start_ms < windows.end_ms)
            scores, rank = windows.scores.take(new), windows.file_rank[new]
            start_ms, end_ms = start_ms[new], windows.end_ms[new]

            labels = scores["label"].combine_chunks().dictionary_encode().indices.to_numpy()
            kind = scores["model_version"].to_numpy() * (labels.max() + 1) + labels
            first = run_starts(kind, start_ms, end_ms)
            last = np.append(first[1:], len(new)) - 1
            confidence, weight = scores["confidence"].to_numpy(), end_ms - start_ms
            event = np.repeat(np.arange(len(first)), last - first + 1)
            opening = scores.take(first)
            surest = scores.take(np.lexsort((-confidence, event))[first])
            untimed = rank[first] >= self._timed_count
            yield table_of(
                "events",
                len(first),
                model=model,
                model_version=opening["model_version"],
                source=self._source,
                video_id=opening["video_id"],
                start_s=(start_ms[first] - self._origin_ms[rank[first]]) / 1000,
                duration_s=(end_ms[last] - start_ms[first]) / 1000,
                start_time=np.ma.array(start_ms[first] * 1000, mask=untimed),
                end_time=np.ma.array(end_ms[last] * 1000, mask=untimed),
                label=opening["label"],
                confidence=np.bincount(event, confidence * weight) / np.bincount(event, weight),
                key_video_id=surest["video_id"],
                key_track_id=surest["key_track_id"],
                key_time_s=surest["key_time_s"],
            )

    def coverage(self) -> Iterator[pa.Table]:
        """Seconds recorded and scored in each hour. Videos with no start time share a null hour."""
        rank = np.arange(len(self._origin_ms))
        recorded = self._by_hour(rank, self._origin_ms, self._origin_ms + self._duration_ms)
        scored = self._scored_by_hour(self._windows(self._scores))
        by_model = {
            model: self._scored_by_hour(windows)
            for model, windows in self._windows_by_model().items()
        }
        rows = [
            {
                "source": self._source,
                "hour": None if hour is None else datetime.fromtimestamp(hour / 1000, UTC),
                "recorded_s": seconds,
                "scored_s": scored.get(hour, 0.0),
                "scored_s_by_model": [
                    (model, hours[hour]) for model, hours in by_model.items() if hour in hours
                ],
            }
            for hour, seconds in recorded.items()
        ]
        yield pa.Table.from_pylist(rows, SCHEMAS["coverage"])

    def _windows_by_model(self) -> dict[str, _Windows]:
        models = sorted(pc.unique(self._scores["model"]).to_pylist())
        return {
            name: self._windows(self._scores.filter(pc.field("model") == name)) for name in models
        }

    def _windows(self, scores: pa.Table) -> _Windows:
        rank = pc.index_in(scores["video_id"], self._video_ids).to_numpy()
        start_ms, end_ms = (
            self._origin_ms[rank] + np.rint(scores[edge].to_numpy() * 1000).astype(np.int64)
            for edge in ("start_s", "end_s")
        )
        order = np.lexsort((start_ms, rank))
        return _Windows(scores.take(order), rank[order], start_ms[order], end_ms[order])

    def _scored_by_hour(self, windows: _Windows) -> dict[int | None, float]:
        return self._by_hour(windows.file_rank, windows.start_ms, windows.end_ms)

    def _by_hour(
        self, rank: np.ndarray, start_ms: np.ndarray, end_ms: np.ndarray
    ) -> dict[int | None, float]:
        timed = rank < self._timed_count
        hours: dict[int | None, float] = dict(
            seconds_by_hour(start_ms[timed], end_ms[timed]).items()
        )
        if not timed.all():
            hours[None] = round(sum(seconds_by_hour(start_ms[~timed], end_ms[~timed]).values()), 3)
        return hours
