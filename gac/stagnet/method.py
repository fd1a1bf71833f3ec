"""stagNet as a method: clips in, activities and their semantic graphs out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch
from scipy.special import softmax

from gac.classifier import NO_LESSONS, Clip, Lessons, Prediction
from gac.device import best_device
from gac.rows import Rows
from gac.stagnet.details import details
from gac.stagnet.examples import Examples
from gac.stagnet.inference import Verdict, read
from gac.stagnet.network import Sizes, StagNet
from gac.stagnet.reduction import Reductions
from gac.stagnet.replicas import run_replicas
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.timeline import Timeline
from gac.stagnet.trainer import new_network
from gac.stagnet.training import train


class StagNetMethod:
    """A `gac.classifier.Classifier`. It has the attributes below once fitted or restored."""

    reductions: Reductions
    network: StagNet
    epochs_trained: int
    temperature: float

    def __init__(self, settings: StagNetSettings) -> None:
        self.settings = settings

    def fit(
        self,
        clips: Sequence[Clip],
        labels: np.ndarray,
        groups: np.ndarray,
        lessons: Lessons = NO_LESSONS,
    ) -> None:
        """Take the features' statistics from a sample of the clips, and then train."""
        settings = self.settings
        rng = np.random.default_rng(settings.seed)
        reductions = Reductions.fit(clips, settings.components, rng)
        examples = Examples(clips, labels, groups, lessons, reductions, settings)
        learned = run_replicas(partial(train, examples), settings.processes, best_device())
        self.restore(reductions.tensors() | learned)

    def predict(self, clips: Sequence[Clip]) -> Prediction:
        """Eq. 8's probabilities, calibrated; where the attention fell; and the other heads."""
        starts_s: list[float] = []

        def timeline(clip: Clip) -> Timeline:
            starts_s.append(clip.start_s)
            return Timeline.of(clip, self.reductions, self.settings)

        verdicts, tables = [], defaultdict(list)
        for index, readings in enumerate(read(self.network, map(timeline, clips))):
            verdicts.append(Verdict.of(readings))
            for name, rows in details(readings, starts_s[index]).items():
                rows.columns["clip"] = np.full(len(rows), index, np.int32)
                tables[name].append(rows)
        scores = np.array([verdict.scores for verdict in verdicts])
        return Prediction(
            softmax(scores / self.temperature, axis=1).astype(np.float32),
            np.array([verdict.key_track for verdict in verdicts], np.int32),
            np.array([verdict.key_time_s for verdict in verdicts], np.float64),
            {name: Rows.concat(parts) for name, parts in tables.items()},
        )

    def tensors(self) -> dict[str, np.ndarray]:
        """The reductions, and all that `train` returned. They name no device."""
        return self._tensors

    def restore(self, tensors: Mapping[str, np.ndarray]) -> None:
        """Rebuild the model, with the heads that it was taught, on this machine's best device."""
        self._tensors = dict(tensors)
        self.reductions = Reductions.restore(tensors, self.settings.stages)
        self.epochs_trained = int(tensors["epochs"][0])
        self.temperature = float(tensors["temperature"][0])
        network = new_network(Sizes.restore(tensors), self.settings)
        network.load_state_dict(
            {name: torch.tensor(tensors[f"network.{name}"]) for name in network.state_dict()}
        )
        self.network = network.to(best_device()).eval()
