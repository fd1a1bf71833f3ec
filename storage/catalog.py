"""The catalog: append-only logs of what was seen, what failed and which settings are current."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from gac.stages import TRACKS, FeatureSettings
from gac.storage.files import Files, Numbered
from gac.storage.recipes import Recipes
from gac.storage.records import adapter, records_from_table, records_to_parquet
from gac.video.info import VideoInfo


@dataclass(frozen=True, slots=True)
class Content:
    """A video's content, first met. `partition` names its files in the tables, for good."""

    info: VideoInfo
    partition: str


@dataclass(frozen=True, slots=True)
class Supersession:
    """A file grew: its longer content takes the place of the shorter."""

    video_id: str
    successor_id: str


@dataclass(frozen=True, slots=True)
class Sighting:
    """What a path held. The latest sighting of a path is the current one.

    Attributes:
        stamp: Changes with the file's size or mtime.
        outcome: An `inaccessible` file is tried again by every run, an `unreadable` one is not.
        folder: What a guessed source was named after; None if it was given or read by a pattern.
        present: False once a run has looked there and found the file gone.
    """

    path: str
    stamp: str
    outcome: Literal["video", "no video", "unreadable", "inaccessible"]
    video_id: str | None
    error: str | None
    source: str
    folder: str | None
    start_time: datetime | None
    seen_at: datetime
    present: bool = True


@dataclass(frozen=True, slots=True)
class Failure:
    """A stage could not be computed for a video. It stands until that output is whole."""

    video_id: str
    stage: str
    recipe: str
    error: str
    permanent: bool
    failed_at: datetime


@dataclass(frozen=True, slots=True)
class Boxed:
    """A video was given imported boxes."""

    video_id: str


@dataclass(frozen=True, slots=True)
class Feed:
    """The videos that share current settings: a source's with imported boxes, or its others."""

    source: str
    imported: bool = False


@dataclass(frozen=True, slots=True)
class Adoption:
    """A feed took up a set of recipes, given as JSON, as its current ones."""

    feed: Feed
    recipes: str
    adopted_at: datetime


@dataclass(frozen=True, slots=True)
class Video:
    """A current video: its content, and where and when it was recorded."""

    info: VideoInfo
    partition: str
    path: str
    source: str
    start_time: datetime | None
    has_boxes: bool

    @property
    def video_id(self) -> str:
        return self.info.video_id

    @property
    def has_frames(self) -> bool:
        return self.info.frame_count > 0

    @property
    def feed(self) -> Feed:
        return Feed(self.source, self.has_boxes)


Entry = Content | Supersession | Sighting | Boxed | Failure | Adoption

# In the order of writing, and read in reverse, so that nothing refers to what is not there yet.
_LOGS: dict[type[Any], str] = {
    Content: "contents",
    Supersession: "supersessions",
    Sighting: "sightings",
    Boxed: "boxed",
    Failure: "failures",
    Adoption: "settings",
}


class Catalog:
    """The state that the logs add up to, when they were read, with what has been drafted since."""

    def __init__(self, files: Files) -> None:
        self._logs = {
            kind: Numbered(files, f"catalog/{name}", ".parquet") for kind, name in _LOGS.items()
        }
        self._read: set[str] = set()
        self.drafted: list[Entry] = []
        """Entries that count here, but have not been written."""
        self._successors: dict[str, str] = {}
        self._sightings_of: dict[str, dict[str, Sighting]] = defaultdict(dict)
        self._sources_of: dict[str, list[str]] = defaultdict(list)
        self._last_video_at: dict[str, str] = {}
        self.contents: dict[str, Content] = {}
        self.sightings: dict[str, Sighting] = {}
        """The latest of each path."""
        self.boxed: set[str] = set()
        self.failures: dict[tuple[str, str, str], Failure] = {}
        """The latest of each (video_id, stage, recipe)."""
        self.adopted: dict[Feed, list[Recipes]] = {}
        """Each feed's recipes, oldest first."""
        keys = {
            kind: list(map(log.key, log.numbers())) for kind, log in reversed(self._logs.items())
        }
        for kind in self._logs:
            for key in keys[kind]:
                self._read.add(key)
                for entry in records_from_table(files.read_table(key), kind):
                    self._apply(entry)

    def is_current(self) -> bool:
        """Whether this holds just what the logs do: no drafts, and nothing missed."""
        written = {log.key(number) for log in self._logs.values() for number in log.numbers()}
        return not self.drafted and written == self._read

    def draft(self, entries: Sequence[Entry]) -> None:
        """Take in entries in memory only, so that a plan or a dry run sees their effect."""
        self.drafted += entries
        for entry in entries:
            self._apply(entry)

    def commit(self, entries: Sequence[Entry] = ()) -> None:
        """Write the drafted entries, and any others, for good."""
        self.draft(entries)
        for kind, log in self._logs.items():
            if chosen := [entry for entry in self.drafted if isinstance(entry, kind)]:
                self._read.add(log.key(log.add(records_to_parquet(chosen))))
        self.drafted = []

    def _apply(self, entry: Entry) -> None:
        match entry:
            case Content():
                self.contents.setdefault(entry.info.video_id, entry)
            case Supersession():
                self._successors.pop(entry.successor_id, None)
                self._successors[entry.video_id] = entry.successor_id
            case Sighting():
                self.sightings[entry.path] = entry
                if entry.video_id:
                    paths = self._sightings_of[entry.video_id]
                    paths.pop(entry.path, None)  # keeps the paths in order of their last sighting
                    paths[entry.path] = entry
                    self._last_video_at[entry.path] = entry.video_id
                    if entry.source not in self._sources_of[entry.video_id]:
                        self._sources_of[entry.video_id].append(entry.source)
            case Boxed():
                self.boxed.add(entry.video_id)
            case Failure():
                self.failures[entry.video_id, entry.stage, entry.recipe] = entry
            case Adoption():
                recipes = adapter(Recipes).validate_json(entry.recipes)
                self.adopted.setdefault(entry.feed, []).append(recipes)

    def videos(self) -> list[Video]:
        """Every video that has not been superseded."""
        return [self.video(known) for known in self._sightings_of if not self._superseded(known)]

    def video(self, video_id: str) -> Video:
        """A video, or the longer one that it has grown into."""
        while self._superseded(video_id):
            video_id = self._successors[video_id]
        content = self.contents[video_id]
        # Newest first, those still in place before those that are gone.
        sightings = sorted(self.paths(video_id), key=self.holds)[::-1]
        # A source that was given beats a guess, and a copy does not take it from its original.
        given = [seen for seen in sightings if seen.folder is None]
        originals = [seen for seen in sightings[::-1] if self.holds(seen)]
        source = (given or originals or sightings)[0].source
        start_time = next((seen.start_time for seen in sightings if seen.start_time), None)
        path, has_boxes = sightings[0].path, video_id in self.boxed
        return Video(content.info, content.partition, path, source, start_time, has_boxes)

    def paths(self, video_id: str) -> list[Sighting]:
        """The last sighting of a video at each path that has held it, oldest first."""
        return list(self._sightings_of[video_id].values())

    def last_video_at(self, path: str) -> VideoInfo | None:
        """The last readable video at a path, whatever lies there now."""
        video_id = self._last_video_at.get(path)
        return self.contents[video_id].info if video_id else None

    def holds(self, sighting: Sighting) -> bool:
        """Whether, as far as is known, the path still holds what was seen there."""
        return sighting.present and self.sightings[sighting.path] is sighting

    def recipes(self, feed: Feed) -> Recipes:
        """A feed's current recipes, for the stages that it uses; none for a new feed."""
        return self.adopted[feed][-1] if feed in self.adopted else {}

    def recipes_of(self, video: Video) -> Recipes:
        """Its feed's recipes. Until that has any, those of a source that it was moved from."""
        sources = (video.source, *reversed(self._sources_of[video.video_id]))
        feeds = (Feed(source, video.has_boxes) for source in sources)
        return next(filter(None, map(self.recipes, feeds)), {})

    def settings(self, feed: Feed) -> FeatureSettings | None:
        """A feed's current settings."""
        return self.recipes(feed)[TRACKS].settings if feed in self.adopted else None

    def _superseded(self, video_id: str) -> bool:
        grew = self._successors.get(video_id) in self._sightings_of
        return grew and not any(map(self.holds, self.paths(video_id)))  # a copy may have stayed
