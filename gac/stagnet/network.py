"""stagNet (Qi et al., ECCV 2018), from a batch to class scores, attention and the other heads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from gac.stagnet.attention import SpatialAttention, TemporalAttention
from gac.stagnet.batch import Batch
from gac.stagnet.crowd import team_members
from gac.stagnet.embedding import Embedding
from gac.stagnet.geometry import TEMPORAL_FEATURES, Edges, temporal_features
from gac.stagnet.graph import SemanticGraph
from gac.stagnet.lstm import Lstm
from gac.stagnet.settings import StagNetSettings

PERSON_HEADS = ("actions", "offsets", "group_activities")
TOP_LAYERS = (
    "embedding.scene.",
    "scene_lstm.",
    "temporal_attention.",
    "group_head.",
    "heads.teams.",
)
"""The parameters that the second stage of training moves."""


@dataclass(frozen=True)
class Sizes:
    """What the data decides of a network's shape.

    Attributes:
        inputs: `Timeline.widths`.
        outputs: The width of `classes`, and of each other head that has labels to learn from.
    """

    inputs: dict[str, int]
    outputs: dict[str, int]

    def tensors(self) -> dict[str, np.ndarray]:
        """The sizes, under names such as `outputs.actions`."""
        return {
            f"{side}.{name}": np.array([size])
            for side, sizes in vars(self).items()
            for name, size in sizes.items()
        }

    @classmethod
    def restore(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        """The inverse of `tensors`."""

        def read(prefix: str) -> dict[str, int]:
            names = (name for name in tensors if name.startswith(prefix))
            return {name.removeprefix(prefix): int(tensors[name][0]) for name in names}

        return cls(read("inputs."), read("outputs."))


@dataclass(frozen=True, eq=False)
class Output:
    """The network's answer for a batch, in float32.

    Attributes:
        scores: (B, classes): Eq. 7 over the sum of the steps' weights, so that a chunk's length
            does not set its confidence.
        person_weights: (B, K, T): alpha. It adds up to 1 at each step with anybody in view.
        step_weights: (B, T): beta. It is positive, and 0 after a chunk's end.
        heads: Of those that exist: each of `PERSON_HEADS`, (B, K, T, width); `relations`,
            (B, K, K, T) symmetric log odds; `teams`, (B, 2, width) scores weighted like `scores`.
    """

    scores: Tensor
    person_weights: Tensor
    step_weights: Tensor
    heads: dict[str, Tensor]


class StagNet(nn.Module):
    """People > spatial attention > semantic graph > scene node > temporal attention > scores."""

    def __init__(self, sizes: Sizes, settings: StagNetSettings) -> None:
        super().__init__()
        self.sizes, self.settings = sizes, settings
        hidden = settings.hidden_size
        self.embedding = Embedding(sizes.inputs, settings)
        person_size, frame_size = hidden, self.embedding.scene_size
        if settings.structure == "graph":
            person_size += hidden
            self.temporal_edge_lstm = Lstm(TEMPORAL_FEATURES, settings)
            self.graph = SemanticGraph(person_size, self.embedding.pair_size, settings)
        elif settings.structure == "pooled":
            self.person_lstm = Lstm(person_size, settings)
        if settings.structure != "scene":
            frame_size += (4 if "teams" in sizes.outputs else 2) * hidden
            if settings.attention:
                self.spatial_attention = SpatialAttention(person_size, settings)
        if settings.attention:
            self.temporal_attention = TemporalAttention(frame_size, settings)
        self.scene_lstm = Lstm(frame_size, settings)
        self.group_head = nn.Linear(hidden, sizes.outputs["classes"])
        reads = dict.fromkeys(PERSON_HEADS, person_size + hidden)
        reads |= {"relations": hidden, "teams": hidden}
        self.heads = nn.ModuleDict(
            {
                name: nn.Linear(reads[name], sizes.outputs[name])
                for name in reads
                if name in sizes.outputs
            }
        )
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, batch: Batch) -> Output:
        shown = self.embedding.shown(batch)
        parts = [self.embedding.frames(batch, shown)] if self.embedding.scene_size else []
        person_weights = batch.present / batch.present.sum(1, keepdim=True).clamp(min=1)
        heads: dict[str, Tensor] = {}
        if self.settings.structure != "scene":
            nodes, person_weights, heads = self._people(batch, shown, person_weights)
            parts += [_strongest(nodes, batch.present), (nodes * person_weights[..., None]).sum(1)]
        if "teams" in self.heads:
            teams = _strongest(nodes[:, None], team_members(batch.boxes, batch.present))
            parts += teams.unbind(1)

        frames = self.dropout(torch.cat(parts, -1))
        step_weights = batch.steps.float()
        if self.settings.attention:
            step_weights = self.temporal_attention(frames, batch.steps)
        shares = (step_weights / step_weights.sum(1, keepdim=True))[..., None]
        scores = (shares * self.group_head(self.scene_lstm(frames)).float()).sum(1)
        if "teams" in self.heads:
            heads["teams"] = (shares[:, None] * self.heads["teams"](teams).float()).sum(2)
        return Output(scores, person_weights, step_weights, heads)

    def attention_weights(self) -> list[Tensor]:
        """The matrices W of Eq. 9's last term."""
        layers = (layer for name, layer in self.named_children() if name.endswith("attention"))
        return [values for layer in layers for values in layer.parameters() if values.ndim > 1]

    def _people(
        self, batch: Batch, shown: Mapping[str, Tensor], weights: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """(B, K, T, H) node states, alpha, and the heads of people and pairs.

        `weights` are even ones, which stand for alpha where there is no attention.
        """
        settings, slots = self.settings, batch.present.shape[:2]
        present = batch.present.flatten(0, 1)[..., None]
        people = self.dropout(self.embedding.people(batch, shown))
        if settings.structure == "graph":
            edges = Edges.between(batch.boxes, batch.present)
            moves = temporal_features(batch.boxes.flatten(0, 1), present[..., 0], edges)
            past = self.temporal_edge_lstm.masked(moves, present).unflatten(0, slots)
            people = torch.cat([people, past], -1)
        if settings.attention:
            weights = self.spatial_attention(people, batch.present)
        # Times the head count, so that even attention leaves a crowd as loud as a pair.
        attended = people * (weights * batch.present.sum(1, keepdim=True))[..., None]

        heads = {}
        if settings.structure == "graph":
            pair_inputs = self.embedding.pairs(batch, shown, edges)
            nodes, pairs = self.graph(attended.flatten(0, 1), pair_inputs, present, edges)
            if "relations" in self.heads:
                heads["relations"] = _grid(self.heads["relations"](pairs).float(), edges, slots)
        else:
            nodes = self.person_lstm.masked(attended.flatten(0, 1), present)
        nodes = nodes.unflatten(0, slots)
        # Attention may all but hide a person from the graph, so their heads also read them direct.
        own = torch.cat([people, nodes], -1)
        heads |= {
            name: self.heads[name](own).float() for name in PERSON_HEADS if name in self.heads
        }
        return nodes, weights, heads


def _strongest(nodes: Tensor, members: Tensor) -> Tensor:
    """(..., T, H): the maximum of (..., K, T, H) nodes over (..., K, T) members, or 0 of none."""
    strongest = torch.where(members[..., None], nodes, -torch.inf).amax(-3)
    return torch.where(members.any(-2)[..., None], strongest, 0)


def _grid(values: Tensor, edges: Edges, slots: torch.Size) -> Tensor:
    """(B, K, K, T): the mean of (E, T, 1) values over both directions of each pair."""
    chunks, people = slots
    grid = values.new_zeros(chunks * people, people, values.shape[1])
    grid[edges.source, edges.target % people] = (values * edges.present)[..., 0]
    grid = grid.unflatten(0, slots)
    return (grid + grid.transpose(1, 2)) / 2
