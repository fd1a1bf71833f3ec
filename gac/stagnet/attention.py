"""Who matters at each step (Eq. 4-5), and which steps matter (Eq. 6)."""

import torch
from torch import Tensor, nn

from gac.stagnet.geometry import previous
from gac.stagnet.lstm import Lstm
from gac.stagnet.settings import StagNetSettings

MIN_STEP_WEIGHT = 0.01
"""Added to every step's weight. Eq. 6's ReLU can zero them all, and Eq. 7 would then give neither
an answer nor a gradient. With this floor it gives the plain mean over steps."""


class SpatialAttention(nn.Module):
    """alpha_t = softmax over people of W_s tanh(W_xs x_t + U_hs h_(t-1) + b_s).

    The LSTM behind h reads the mean of the people in view, so their order cannot matter.
    """

    def __init__(self, input_size: int, settings: StagNetSettings) -> None:
        super().__init__()
        hidden_size = settings.hidden_size
        self.lstm = Lstm(input_size, settings)
        self.from_input = nn.Linear(input_size, hidden_size)
        self.from_past = nn.Linear(hidden_size, hidden_size, bias=False)
        self.score = nn.Linear(hidden_size, 1, bias=False)

    def forward(self, people: Tensor, present: Tensor) -> Tensor:
        """(B, K, T) float32 weights of (B, K, T, d) people; 0 where `present` is false."""
        mask = present[..., None]
        past = previous(self.lstm((people * mask).sum(1) / mask.sum(1).clamp(min=1)))
        scores = self.score(torch.tanh(self.from_input(people) + self.from_past(past)[:, None]))
        # Not -inf, whose softmax over an empty frame is NaN.
        lowest = torch.finfo(torch.float32).min
        return scores[..., 0].float().masked_fill(~present, lowest).softmax(1) * present


class TemporalAttention(nn.Module):
    """beta_t = ReLU(W_x x_t + U_h h_(t-1) + b) + `MIN_STEP_WEIGHT`."""

    def __init__(self, input_size: int, settings: StagNetSettings) -> None:
        super().__init__()
        hidden_size = settings.hidden_size
        self.lstm = Lstm(input_size, settings)
        self.from_input = nn.Linear(input_size, 1)
        self.from_past = nn.Linear(hidden_size, 1, bias=False)
        nn.init.ones_(self.from_input.bias)  # Every step starts on the ReLU's live side.

    def forward(self, frames: Tensor, steps: Tensor) -> Tensor:
        """(B, T) float32 weights of (B, T, d) frames; 0 where `steps` is false."""
        scores = self.from_input(frames) + self.from_past(previous(self.lstm(frames)))
        return (scores[..., 0].float().relu() + MIN_STEP_WEIGHT) * steps
