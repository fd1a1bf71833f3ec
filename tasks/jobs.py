"""What a flow hands to a worker, and gets back: ids, paths and settings, never arrays."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from gac.errors import GacError, UnreadableVideo
from gac.storage.catalog import Failure
from gac.storage.clips import Span
from gac.storage.models import Model
from gac.storage.outputs import SCORES, Output
from gac.storage.recipes import Recipe, Recipes
from gac.video.grid import Segment
from gac.video.info import VideoInfo


@dataclass(frozen=True, slots=True)
class ExtractJob:
    """One decoding of a segment.

    Attributes:
        stamp: What the file's stamp was when its content was identified.
        tracks: The tracks that the features read, whether stored or among `missing`.
        missing: The outputs to compute.
    """

    video: VideoInfo
    path: str
    stamp: str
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
    """Labelled spans, with a code for each group that must stay whole."""

    spans: list[Span]
    labels: list[str]
    groups: list[int]

    def take(self, indices: Collection[int]) -> "Examples":
        return Examples(
            [self.spans[index] for index in indices],
            [self.labels[index] for index in indices],
            [self.groups[index] for index in indices],
        )


@dataclass(frozen=True, slots=True)
class FitJob:
    """A method to fit to `train`, and to try on `test`, which may be empty."""

    method: str
    settings: dict[str, Any]
    recipes: Recipes
    train: Examples
    test: Examples


def failure_of(output: Output, error: BaseException) -> Failure:
    """The record of an error that kept an output from being written."""
    expected = isinstance(error, GacError | OSError)
    message = str(error) if expected else f"{type(error).__name__}: {error}"
    permanent = isinstance(error, UnreadableVideo)
    video_id = output.segment.video_id
    return Failure(video_id, output.stage, output.recipe, message, permanent, datetime.now(UTC))
