"""stagNet (Qi et al., ECCV 2018), from a batch to class scores and attention."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gac.stagnet.attention import SpatialAttention, TemporalAttention
from gac.stagnet.batch import Batch
from gac.stagnet.geometry import (
    TEMPORAL_FEATURES,
    Edges,
    posture,
    pyramid_cells,
    spatial_pyramid,
    temporal_features,
)
from gac.stagnet.graph import SemanticGraph, masked_states
from gac.stagnet.settings import StagNetSettings


@dataclass(frozen=True, eq=False)
class Output:
    """The network's answer for a batch, in float32.

    Attributes:
        scores: (B, classes): Eq. 7 over the sum of the steps' weights, so that a chunk's length
            does not set its confidence.
        person_weights: (B, K, T): alpha. It adds up to 1 at each step with anybody in view.
        step_weights: (B, T): beta. It is positive, and 0 after a chunk's end.
    """

    scores: Tensor
    person_weights: Tensor
    step_weights: Tensor


class StagNet(nn.Module):
    """People > spatial attention > semantic graph > scene node > temporal attention > scores."""

    def __init__(self, widths: Mapping[str, int], classes: int, settings: StagNetSettings) -> None:
        """`widths` gives, by stage, the number of reduced features, their flag not counted."""
        super().__init__()
        self.settings = settings
        hidden = settings.hidden_size
        features = sum(width + 1 for width in widths.values())
        box_features = pyramid_cells(settings.pyramid_levels) + 1
        self.embed_person = nn.Linear(features + box_features, hidden)
        self.embed_scene = nn.Linear(max(features, 1), hidden)
        self.temporal_edge_lstm = nn.LSTM(TEMPORAL_FEATURES, hidden, batch_first=True)
        self.spatial_attention = SpatialAttention(2 * hidden, hidden)
        self.graph = SemanticGraph(2 * hidden, hidden, settings.message_rounds)
        self.scene_lstm = nn.LSTM(3 * hidden, hidden, batch_first=True)
        self.temporal_attention = TemporalAttention(3 * hidden, hidden)
        self.group_head = nn.Linear(hidden, classes)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, batch: Batch) -> Output:
        edges = Edges.between(batch.boxes, batch.present)
        people, scene = self._embed(batch)
        people = torch.cat([people, self._temporal_edges(batch, edges)], -1)
        person_weights = self.spatial_attention(people, batch.present)
        nodes = self._nodes(people, person_weights, batch.present, edges)
        frames = self.dropout(torch.cat([scene, _pool(nodes, person_weights, batch.present)], -1))
        step_scores = self.group_head(self.scene_lstm(frames)[0]).float()
        step_weights = self.temporal_attention(frames, batch.steps)
        shares = step_weights / step_weights.sum(1, keepdim=True)
        return Output((shares[..., None] * step_scores).sum(1), person_weights, step_weights)

    def attention_weights(self) -> list[Tensor]:
        """The matrices W of Eq. 9's last term."""
        both = (*self.spatial_attention.parameters(), *self.temporal_attention.parameters())
        return [parameter for parameter in both if parameter.ndim > 1]

    def _embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """(B, K, T, H) people and (B, T, H) scenes."""
        settings = self.settings
        pyramid = spatial_pyramid(batch.boxes, batch.size[:, None, None], settings.pyramid_levels)
        people = [posture(batch.boxes), pyramid * self._shown(batch, settings.input_dropout)]
        scene = [] if settings.pixels else [batch.steps[..., None].float()]
        for stage in settings.stages:
            chance = (
                settings.appearance_dropout if stage == "appearance" else settings.input_dropout
            )
            shown = self._shown(batch, chance)
            people.append(batch.people[stage] * shown)
            scene.append(batch.scene[stage] * shown[:, 0])
        return (
            self.dropout(self.embed_person(torch.cat(people, -1)).relu()),
            self.embed_scene(torch.cat(scene, -1)).relu(),
        )

    def _shown(self, batch: Batch, dropout: float) -> Tensor:
        """(B, 1, 1, 1): 0 for the chunks that train without some input, else 1.

        A dropped stage loses its flag too, so it looks like a missing one and needs no rescaling.
        """
        shown = batch.size.new_ones(len(batch.size), 1, 1, 1)
        return shown.bernoulli_(1 - dropout) if self.training else shown

    def _temporal_edges(self, batch: Batch, edges: Edges) -> Tensor:
        """(B, K, T, H) states of the edges that join each person to their own past."""
        present = batch.present.flatten(0, 1)
        features = temporal_features(batch.boxes.flatten(0, 1), present, edges)
        states = masked_states(self.temporal_edge_lstm, features, present[..., None])
        return states.unflatten(0, batch.present.shape[:2])

    def _nodes(self, people: Tensor, weights: Tensor, present: Tensor, edges: Edges) -> Tensor:
        """(B, K, T, H) states of the attended people, after message passing."""
        # Times the head count, so that even attention leaves a crowd as loud as a pair.
        attended = people * (weights * present.sum(1, keepdim=True))[..., None]
        nodes = self.graph(attended.flatten(0, 1), present.flatten(0, 1)[..., None], edges)
        return nodes.unflatten(0, present.shape[:2])


def _pool(nodes: Tensor, weights: Tensor, present: Tensor) -> Tensor:
    """(B, T, 2H): the maximum over people and their attended mean; 0 for an empty frame."""
    # An LSTM's output is never below -1.
    strongest = nodes.masked_fill(~present[..., None], -1).amax(1) * present.any(1)[..., None]
    return torch.cat([strongest, (nodes * weights[..., None]).sum(1)], -1)
