"""The network's first layers: what it is told of each person, each pair and the scene."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from gac.stagnet import crowd
from gac.stagnet.batch import Batch
from gac.stagnet.geometry import EDGE_FEATURES, Edges, posture, pyramid_cells, spatial_pyramid
from gac.stagnet.lstm import normaliser
from gac.stagnet.settings import StagNetSettings


class Embedding(nn.Module):
    """Describes a batch. `scene_size` is 0 where the scene is not read."""

    def __init__(self, widths: Mapping[str, int], settings: StagNetSettings) -> None:
        """`widths` is `Timeline.widths`."""
        super().__init__()
        self.settings = settings
        hidden, full = settings.hidden_size, settings.geometry == "full"
        inputs = {name: width for name, width in widths.items() if name not in ("travel", "union")}
        stored = inputs.pop("appearance", 0)
        # Pooling has left one position, and there a 1x1 convolution is a linear layer.
        self.convolution, look = _optional_layer(stored, settings.convolution_size)
        self.person_look, person_look = _optional_layer(look, settings.appearance_size)

        box = pyramid_cells(settings.pyramid_levels) + (settings.geometry != "paper")
        box += widths.get("travel", 0) + full * (crowd.FRAME_FEATURES + crowd.CROWD_FEATURES)
        self.person = _layer(box + person_look + sum(inputs.values()), hidden)
        if full:  # Postures and roles are no linear matter of these inputs.
            self.person.extend([nn.Linear(hidden, hidden), normaliser(settings)])
        self.pair_size = EDGE_FEATURES + full * crowd.PAIR_FEATURES + look * ("union" in widths)
        self.scene_size = hidden if settings.stages and settings.structure != "pooled" else 0
        self.scene, _ = _optional_layer(look + sum(inputs.values()), self.scene_size)

    def shown(self, batch: Batch) -> dict[str, Tensor]:
        """For `place` and each input, (B, 1, 1, 1): 0 in chunks that train without it, else 1.

        A dropped input loses its flag too, so it looks like a missing one and needs no rescaling.
        """
        settings, shown = self.settings, {}
        for name in ("place", *batch.scene):
            chance = settings.appearance_dropout if name == "appearance" else settings.input_dropout
            ones = batch.size.new_ones(len(batch.size), 1, 1, 1)
            shown[name] = ones.bernoulli_(1 - chance) if self.training else ones
        return shown

    def people(self, batch: Batch, shown: Mapping[str, Tensor]) -> Tensor:
        """(B, K, T, H)."""
        settings, boxes, size = self.settings, batch.boxes, batch.size[:, None, None]
        features = [spatial_pyramid(boxes, size, settings.pyramid_levels) * shown["place"]]
        if settings.geometry != "paper":
            features.append(posture(boxes))
        if settings.geometry == "full":
            features.append(crowd.place_in_frame(boxes, size) * shown["place"])
            features.append(crowd.place_in_crowd(boxes, batch.present))
        if "travel" in batch.people:
            features.append(batch.people["travel"])
        for name in batch.scene:
            values = batch.people[name] * shown[name]
            is_look = name == "appearance"
            features.append(self.person_look(self.convolution(values)) if is_look else values)
        return self.person(torch.cat(features, -1))

    def pairs(self, batch: Batch, shown: Mapping[str, Tensor], edges: Edges) -> Tensor:
        """(E, T, pair_size)."""
        features = [edges.features]
        if self.settings.geometry == "full":
            velocities = batch.people["travel"][..., :2]
            features.append(crowd.pair_features(edges.ends(batch.boxes), edges.ends(velocities)))
        if "union" in batch.people:
            unions = batch.people["union"] * shown["appearance"][..., None]
            features.append(self.convolution(_of_edges(unions, batch, edges)))
        return torch.cat(features, -1)

    def frames(self, batch: Batch, shown: Mapping[str, Tensor]) -> Tensor:
        """(B, T, scene_size)."""
        features = {name: values * shown[name][:, 0] for name, values in batch.scene.items()}
        if "appearance" in features:
            features["appearance"] = self.convolution(features["appearance"])
        return self.scene(torch.cat(list(features.values()), -1))


def _layer(input_size: int, size: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(input_size, size), nn.ReLU())


def _optional_layer(input_size: int, size: int) -> tuple[nn.Module, int]:
    """A layer and its output's width. If either size is 0, it passes its input on."""
    return (_layer(input_size, size), size) if input_size and size else (nn.Identity(), input_size)


def _of_edges(unions: Tensor, batch: Batch, edges: Edges) -> Tensor:
    """(E, T, d) of (B, K, T, neighbours, d) union boxes; 0 unless the source lists the target."""
    listed = edges.ends(batch.people["union_track_id"])[0]
    found, position = (listed == edges.ends(batch.track_id)[1][:, None, None]).max(-1)
    step = torch.arange(unions.shape[2], device=unions.device)
    return unions.flatten(0, 1)[edges.source[:, None], step, position] * found[..., None]
