"""Which of a store's outputs are the current ones."""

from collections import defaultdict
from dataclasses import dataclass

from gac.stages import STAGES, TRACKS
from gac.storage.catalog import Catalog, Feed, Video
from gac.storage.models import Model
from gac.storage.outputs import SCORES, Inventory, Output
from gac.video.grid import Segment


@dataclass(frozen=True, slots=True)
class Whole:
    """A stage's or a model's outputs that cover all of one video."""

    stage: str
    recipe: str
    tracks_recipe: str
    segments: tuple[Segment, ...]

    @property
    def video_id(self) -> str:
        return self.segments[0].video_id

    def outputs(self) -> list[Output]:
        return [Output(self.stage, self.recipe, segment) for segment in self.segments]

    def tracks(self) -> list[Output]:
        """The files whose local track ids these outputs use."""
        return [Output(TRACKS, self.tracks_recipe, segment) for segment in self.segments]


class Snapshot:
    """The store at one moment. A video moves to a recipe or model version once that is whole."""

    def __init__(self, catalog: Catalog, inventory: Inventory, models: list[Model]) -> None:
        self.catalog, self.inventory = catalog, inventory
        self.videos = sorted(catalog.videos(), key=lambda video: video.video_id)
        self.models = {model.recipe: model for model in models}

        # Every recipe that is on record, and for each feed its own, latest last.
        self.recipes = {
            recipe.id: recipe
            for recipes in (
                *(model.card.recipes for model in models),
                *(recipes for history in catalog.adopted.values() for recipes in history),
            )
            for recipe in recipes.values()
        }
        self._recency: dict[Feed, dict[str, int]] = defaultdict(dict)
        for feed, history in catalog.adopted.items():
            for position, recipes in enumerate(history):
                self._recency[feed].update({recipe.id: position for recipe in recipes.values()})

    def stage(self, video: Video, stage: str) -> Whole | None:
        """A video's output of a stage, under the whole recipe that its feed adopted last."""
        recency = self._recency[video.feed]
        whole = self.inventory.whole_recipes(video.info, stage)
        if not (known := [recipe for recipe in whole if recipe in self.recipes]):
            return None
        recipe = max(known, key=lambda recipe: recency.get(recipe, -1))
        return self._whole(video, stage, recipe, self.recipes[recipe].upstream or recipe)

    def stages(self, video: Video) -> list[Whole]:
        return [whole for stage in STAGES if (whole := self.stage(video, stage))]

    def scores(self, video: Video) -> list[Whole]:
        """A video's scores, by the latest whole version of each model."""
        whole = self.inventory.whole_recipes(video.info, SCORES)
        latest = {model.name: model for recipe, model in self.models.items() if recipe in whole}
        return [
            self._whole(video, SCORES, model.recipe, model.card.recipes[TRACKS].id)
            for model in latest.values()
        ]

    def _whole(self, video: Video, stage: str, recipe: str, tracks_recipe: str) -> Whole:
        segments = self.inventory.segments(video.video_id, stage, recipe)
        return Whole(stage, recipe, tracks_recipe, tuple(segments))
