"""The recurrent layer that every part of the network uses."""

import torch
from torch import Tensor, nn

from gac.stagnet.settings import StagNetSettings


def normaliser(settings: StagNetSettings) -> nn.Module:
    """Layer normalisation of `hidden_size` units, if the settings have it."""
    return nn.LayerNorm(settings.hidden_size) if settings.layer_norm else nn.Identity()


class Lstm(nn.Module):
    """An LSTM along time. Unless `recurrent`, it starts afresh at every step."""

    def __init__(self, input_size: int, settings: StagNetSettings) -> None:
        super().__init__()
        self.recurrent = settings.recurrent
        self.cells = nn.LSTM(input_size, settings.hidden_size, batch_first=True)
        self.normalise = normaliser(settings)

    def forward(self, inputs: Tensor) -> Tensor:
        """The (n, T, H) states for (n, T, d) inputs."""
        if self.recurrent and inputs.shape[1] > 1:
            return self.normalise(self.cells(inputs)[0])
        # With no past there is nothing to forget or to feed back, which saves over half the work.
        weight, _, bias, other_bias = self.cells.parameters()
        weights, biases = weight.chunk(4), (bias + other_bias).chunk(4)
        keep, content, show = (
            nn.functional.linear(inputs, weights[gate], biases[gate]) for gate in (0, 2, 3)
        )
        return self.normalise(show.sigmoid() * torch.tanh(keep.sigmoid() * content.tanh()))

    def masked(self, inputs: Tensor, present: Tensor) -> Tensor:
        """The states under an (n, T, 1) mask.

        At a masked step the LSTM reads zeros and shows zeros, but keeps running: it remembers a
        person across an occlusion.
        """
        return self(inputs * present) * present
