"""stagNet as a method: clips in, activities and their key people and moments out."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from scipy.special import softmax

from gac.classifier import NO_LESSONS, Clip, Lessons, Prediction
from gac.device import best_device
from gac.stagnet.inference import judge
from gac.stagnet.network import StagNet
from gac.stagnet.reduction import Reductions
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.timeline import Timeline
from gac.stagnet.training import Examples, seeded, train


class StagNetMethod:
    """A `gac.classifier.Classifier`. It has the attributes below once fitted or restored."""

    reductions: Reductions
    network: StagNet
    epochs_trained: int

    def __init__(self, settings: StagNetSettings) -> None:
        self.settings = settings

    def fit(
        self,
        clips: Sequence[Clip],
        labels: np.ndarray,
        groups: np.ndarray,
        lessons: Lessons = NO_LESSONS,
    ) -> None:
        """Read the clips twice: for the features' statistics, then to keep them reduced."""
        settings = self.settings
        components = {
            "appearance": settings.appearance_components,
            "motion": settings.motion_components,
        }
        components = {stage: components[stage] for stage in settings.stages}
        self.reductions = Reductions.fit(clips, components, np.random.default_rng(settings.seed))
        timelines = list(self._timelines(clips))
        examples = Examples(timelines, labels.astype(np.int64), self.reductions.widths)
        self.network, self.epochs_trained = train(examples, groups, settings, best_device())

    def predict(self, clips: Sequence[Clip]) -> Prediction:
        """Eq. 8's probabilities, and where the attention fell."""
        verdicts = judge(self.network, self._timelines(clips))
        return Prediction(
            softmax([verdict.scores for verdict in verdicts], axis=1).astype(np.float32),
            np.array([verdict.key_track for verdict in verdicts], np.int32),
            np.array([verdict.key_time_s for verdict in verdicts], np.float64),
        )

    def tensors(self) -> dict[str, np.ndarray]:
        """The reductions and the network's weights, which name no device."""
        weights = {
            f"network.{name}": values.cpu().numpy()
            for name, values in self.network.state_dict().items()
        }
        return {**self.reductions.tensors(), **weights, "epochs": np.array([self.epochs_trained])}

    def restore(self, tensors: Mapping[str, np.ndarray]) -> None:
        """Rebuild the model on this machine's best device."""
        self.reductions = Reductions.restore(tensors, self.settings.stages)
        self.epochs_trained = int(tensors["epochs"][0])
        classes = len(tensors["network.group_head.bias"])
        with seeded(self.settings.seed, torch.device("cpu")):  # Building layers draws numbers.
            network = StagNet(self.reductions.widths, classes, self.settings)
        network.load_state_dict(
            {name: torch.tensor(tensors[f"network.{name}"]) for name in network.state_dict()}
        )
        self.network = network.to(best_device()).eval()

    def _timelines(self, clips: Sequence[Clip]) -> Iterator[Timeline]:
        return (Timeline.of(clip, self.reductions, self.settings.step_s) for clip in clips)
