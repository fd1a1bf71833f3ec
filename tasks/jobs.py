"""What a flow hands to a worker, and gets back: ids, paths and settings, never arrays."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from gac.appearance.settings import FinetuneSettings
from gac.errors import GacError, UnreadableVideo
from gac.methods import Design
from gac.storage.catalog import Failure
from gac.storage.clips import Span
from gac.storage.models import Model, TrainingRecord
from gac.storage.outputs import SCORES, Output
from gac.storage.recipes import Recipe, Recipes
from gac.video.grid import Segment
from gac.video.info import VideoInfo


@dataclass(frozen=True, slots=True)
class Place:
    """Where a video is, and what its stamp was when its content was identified."""

    path: str
    stamp: str


@dataclass(frozen=True, slots=True)
class ExtractJob:
    """One decoding of a segment.

    Attributes:
        tracks: The tracks that the features read, whether stored or among `missing`.
        missing: The outputs to compute.
    """

    video: VideoInfo
    place: Place
    segment: Segment
    tracks: Recipe
    missing: tuple[Recipe, ...]

    def output(self, recipe: Recipe) -> Output:
        return Output(recipe.stage, recipe.id, self.segment)


@dataclass(frozen=True, slots=True)
class ScoreJob:
    """One segment to score. The model travels by name, since its record can be large."""

    video: VideoInfo
    segment: Segment
    model: str
    version: int

    @property
    def output(self) -> Output:
        return Output(SCORES, Model.recipe_of(self.model, self.version), self.segment)


@dataclass(frozen=True, slots=True)
class Examples:
    """Some of a dataset's samples.

    Attributes:
        dataset: Its name and version.
        positions: Among its samples.
        groups: A code for each group that must stay whole.
    """

    dataset: tuple[str, int]
    positions: list[int]
    spans: list[Span]
    labels: list[str]
    groups: list[int]

    def take(self, indices: Collection[int]) -> "Examples":
        def picked(column: list[Any]) -> list[Any]:
            return [column[index] for index in indices]

        columns: list[list[Any]] = [self.positions, self.spans, self.labels, self.groups]
        return Examples(self.dataset, *map(picked, columns))


@dataclass(frozen=True, slots=True)
class FitJob:
    """A method to fit to `train`, and to try on `test`, which may be empty.

    Its repr is the same for every attempt at the same fit.
    """

    design: Design
    recipes: Recipes
    train: Examples
    test: Examples
    record: TrainingRecord = field(repr=False)


@dataclass(frozen=True, slots=True)
class TuneJob:
    """The backbone of `recipes`, to tune on `train`. `places` is by video id."""

    recipes: Recipes
    settings: FinetuneSettings
    train: Examples
    places: dict[str, Place]


@dataclass(frozen=True, slots=True)
class Answers:
    """The labels given to some examples, and how many of their people's actions were right."""

    labels: list[str]
    right_actions: int
    labelled_actions: int


def failure_of(output: Output, error: BaseException) -> Failure:
    """The record of an error that kept an output from being written."""
    expected = isinstance(error, GacError | OSError)
    message = str(error) if expected else f"{type(error).__name__}: {error}"
    permanent = isinstance(error, UnreadableVideo)
    video_id = output.segment.video_id
    return Failure(video_id, output.stage, output.recipe, message, permanent, datetime.now(UTC))
