"""The training set, read as it is needed, and which heads it can teach."""

from collections.abc import Sequence

import numpy as np

from gac.classifier import Clip, Lessons
from gac.stagnet.augmentation import mirrored, mirrored_boxes
from gac.stagnet.network import Sizes
from gac.stagnet.reduction import Reductions
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.targets import targets
from gac.stagnet.timeline import Timeline

OBJECT_BYTES = 3000
"""About what Python spends on a timeline, beside its arrays."""

SAMPLE_CLIPS = 256
"""Annotated clips that are looked at to tell whether the tracks are the annotated boxes."""

MIN_OFFSET = 0.01
"""As a share of the box. If most offsets are less, they are rounding or interpolation."""


class Examples:
    """Labelled clips as timelines. It keeps `memory_mb` of them, and reads the others each time.

    Each epoch reads every clip once, so evicting the old for the new would only lose.
    """

    def __init__(
        self,
        clips: Sequence[Clip],
        labels: np.ndarray,
        groups: np.ndarray,
        lessons: Lessons,
        reductions: Reductions,
        settings: StagNetSettings,
    ) -> None:
        self.clips, self.lessons = clips, lessons
        self.labels, self.groups = labels.astype(np.int64), groups.astype(np.int64)
        self.reductions, self.settings = reductions, settings
        self._kept: dict[tuple[int, bool], Timeline] = {}
        self._free_bytes = settings.memory_mb * 1e6

    def mirrored_labels(self, index: np.ndarray) -> np.ndarray:
        """The classes of some clips in a mirror, or -1 where they may not be mirrored."""
        classes = self.lessons.mirrored
        return np.full(len(index), -1) if classes is None else classes[self.labels[index]]

    def timeline(self, index: int, mirror: bool = False) -> Timeline:
        """A clip or its mirror image, with its people's targets."""
        if (index, mirror) in self._kept:
            return self._kept[index, mirror]
        clip = mirrored(self.clips[index]) if mirror else self.clips[index]
        timeline = Timeline.of(clip, self.reductions, self.settings)
        if self.lessons.people is not None:
            annotated = self.lessons.people[index]
            annotated = mirrored_boxes(annotated, clip.size[0]) if mirror else annotated
            timeline.people.columns.update(targets(timeline, clip.rows["tracks"], annotated))
        if (size := timeline.nbytes + OBJECT_BYTES) <= self._free_bytes:
            self._kept[index, mirror] = timeline
            self._free_bytes -= size
        return timeline

    def sizes(self) -> Sizes:
        """The network for this data, with a head only where there are labels for it."""
        outputs = {"classes": int(self.labels.max()) + 1}
        if self.settings.structure != "scene":
            outputs |= self._person_heads()
        if self.settings.structure != "graph" or "relations" not in outputs:
            # Only edges give relations, and only relations give groups.
            outputs.pop("relations", None)
            outputs.pop("group_activities", None)
        return Sizes(self.timeline(0).widths, outputs)

    def _person_heads(self) -> dict[str, int]:
        lessons, heads = self.lessons, {}
        if lessons.teams is not None:
            heads["teams"] = int(lessons.teams.max()) + 1
        taught_by = {
            "action": ("actions", lessons.actions),
            "group": ("relations", 1),
            "group_activity": ("group_activities", lessons.group_activities),
        }
        annotated = []
        for index, people in enumerate(lessons.people or ()):
            heads |= dict(head for name, head in taught_by.items() if (people[name] >= 0).any())
            if len(people):
                annotated.append(index)
        if annotated and self._boxes_differ(annotated[:: 1 + len(annotated) // SAMPLE_CLIPS]):
            heads["offsets"] = 4
        return {name: width for name, width in heads.items() if width}

    def _boxes_differ(self, sample: Sequence[int]) -> bool:
        offsets = np.concatenate([self.timeline(index).people["offset"] for index in sample])
        sizes = abs(offsets[offsets[:, 4] > 0, :4]).mean(axis=1)
        return bool(len(sizes) and np.median(sizes) > MIN_OFFSET)
