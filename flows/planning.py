"""Deciding what is left to do, before any server or cluster is started."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from gac.errors import GacError
from gac.flows.session import Session
from gac.stages import STAGES, TRACKS
from gac.storage.catalog import Catalog, Failure, Video
from gac.storage.models import Model
from gac.storage.outputs import SCORES
from gac.storage.recipes import Recipe, Recipes
from gac.tasks.jobs import ExtractJob, Place, ScoreJob
from gac.video.find import stamp_of
from gac.video.grid import Segment, segments_of
from gac.video.info import VideoInfo

PACK_S = 60.0
"""Footage per task. A task costs 0.1 to 0.2 s, so short clips travel together."""
_PACKS_PER_SLOT = 4


@dataclass
class Pack:
    """Segments that are extracted by one task, and then scored by another."""

    extract: list[ExtractJob] = field(default_factory=list)
    score: list[ScoreJob] = field(default_factory=list)


class Plan:
    """The missing outputs that some videos need, in the order in which they were asked for."""

    def __init__(self, session: Session, retry_failed: bool = False) -> None:
        self._catalog = session.store.catalog
        self.inventory = session.store.outputs.inventory()
        self._given_up = {
            failure.video_id
            for failure in self._catalog.failures.values()
            if failure.permanent and not retry_failed and not self._mended(failure)
        }
        self._extract: dict[Segment, dict[str, ExtractJob]] = {}
        self._score: dict[Segment, ScoreJob] = {}
        self.imports: dict[tuple[VideoInfo, str], Recipe] = {}
        """Tracks to make from imported boxes, which takes no cluster."""
        self.unsuited: dict[str, Video] = {}
        """Videos without the frames, or the imported boxes, that were asked of them."""
        self.gone: dict[str, Video] = {}
        """Videos that need decoding, but are no longer at any path where they were seen."""
        self.known_bad: dict[str, Video] = {}
        """Videos that need decoding, but have failed for good."""

    def add_features(
        self, video: Video, recipes: Recipes, segments: Sequence[Segment] | None = None
    ) -> bool:
        """Ask for a video's outputs, or some segments'. False if they cannot be had."""
        tracks = recipes[TRACKS]
        imported = tracks.settings.tracks.imported
        decoded = [one for one in recipes.values() if one.upstream or not imported]
        if (imported and not video.has_boxes) or (decoded and not video.has_frames):
            self.unsuited[video.video_id] = video
            return False
        segments = segments or _segments(video, recipes)
        if imported and not all(self._has(segment, tracks) for segment in segments):
            self.imports[video.info, tracks.id] = tracks
        missing = {
            segment: lacking
            for segment in segments
            if (lacking := [one for one in decoded if not self._has(segment, one)])
        }
        if not missing:
            return True
        if video.video_id in self._given_up:
            self.known_bad[video.video_id] = video
            return False
        if not (place := locate(self._catalog, video)):
            self.gone[video.video_id] = video
            return False
        for segment, lacking in missing.items():
            jobs = self._extract.setdefault(segment, {})
            job = jobs.get(tracks.id) or ExtractJob(video.info, place, segment, tracks, ())
            merged = {recipe.id: recipe for recipe in (*job.missing, *lacking)}
            jobs[tracks.id] = replace(job, missing=tuple(merged.values()))
        return True

    def add_scores(self, video: Video, model: Model) -> None:
        """Ask for a video's scores, and for the features that the model was trained on."""
        done = self.inventory.segments(video.video_id, SCORES, model.recipe)
        left = [part for part in _segments(video, model.card.recipes) if part not in done]
        if left and self.add_features(video, model.card.recipes, left):
            for segment in left:
                self._score[segment] = ScoreJob(video.info, segment, model.name, model.version)

    @property
    def needs_cluster(self) -> bool:
        return bool(self._extract or self._score)

    @property
    def extract_jobs(self) -> list[ExtractJob]:
        return [job for jobs in self._extract.values() for job in jobs.values()]

    @property
    def score_jobs(self) -> list[ScoreJob]:
        return list(self._score.values())

    def packs(self, slots: int) -> Iterator[Pack]:
        """The work in packs, small enough to keep a number of workers evenly busy."""
        segments = list(dict.fromkeys([*self._score, *self._extract]))
        total_s = sum(segment.duration_s for segment in segments)
        limit_s = min(PACK_S, total_s / (slots * _PACKS_PER_SLOT))
        pack, packed_s = Pack(), 0.0
        for segment in segments:
            if packed_s and packed_s + segment.duration_s > limit_s:
                yield pack
                pack, packed_s = Pack(), 0.0
            pack.extract += self._extract.get(segment, {}).values()
            pack.score += [self._score[segment]] if segment in self._score else []
            packed_s += segment.duration_s
        yield pack

    def _mended(self, failure: Failure) -> bool:
        video = self._catalog.contents[failure.video_id].info
        return failure.recipe in self.inventory.whole_recipes(video, failure.stage)

    def _has(self, segment: Segment, recipe: Recipe) -> bool:
        return segment in self.inventory.segments(segment.video_id, recipe.stage, recipe.id)


def locate(catalog: Catalog, video: Video) -> Place | None:
    """The latest path at which a video was seen and still is."""
    for seen in reversed(catalog.paths(video.video_id)):
        with suppress(OSError):
            if stamp_of(Path(seen.path)) == seen.stamp:
                return Place(seen.path, seen.stamp)
    return None


def count_segments(jobs: Iterable[ExtractJob]) -> dict[str, int]:
    """The segments that jobs compute, by stage, with 0 for the stages that they do not."""
    counts = Counter(recipe.stage for job in jobs for recipe in job.missing)
    return {stage: counts[stage] for stage in STAGES}


def usable_model(session: Session, name: str) -> Model:
    """A model's latest version, once it is sure that its features can still be computed."""
    model = session.store.models.latest(name)
    for recipe in model.card.recipes.values():
        if not recipe.reproducible():
            raise GacError(
                f"the model {name!r} needs {recipe.stage} features that this version of gac "
                "computes differently: train it again"
            )
    return model


def _segments(video: Video, recipes: Recipes) -> list[Segment]:
    return segments_of(
        video.video_id, video.info.duration_s, recipes[TRACKS].settings.video.segment_s
    )
