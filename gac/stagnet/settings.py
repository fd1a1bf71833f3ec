"""Settings of stagNet: what it reads of a clip, its size, and how it is trained."""

from dataclasses import dataclass
from typing import Any

from gac.settings import setting


@dataclass(frozen=True)
class StagNetSettings:
    """The defaults are small and heavily regularised, for tens to hundreds of clips."""

    pixels: bool = setting(
        True, "Read appearance and motion. Without, boxes and tracks alone, so no video is needed."
    )
    context_s: float = setting(
        0.0, "Seconds read before and after a clip. More sees slow moves, and is slower.", ge=0
    )
    step_s: float = setting(
        0.2, "Seconds between the network's steps. Shorter sees quicker moves, and is slower.", gt=0
    )
    max_steps: int = setting(
        32,
        "Steps read at a time; longer clips are read in chunks. More gives context, and costs "
        "memory.",
        ge=1,
    )
    max_people: int = setting(
        8, "The most prominent tracks kept in a chunk. Time grows with its square.", ge=1
    )
    appearance_components: int = setting(
        8,
        "Principal components kept of appearance. More tell finer looks apart, and let a small "
        "dataset's scenes be memorised.",
        ge=1,
    )
    motion_components: int = setting(
        256, "Principal components kept of motion, if it is wider. Fewer overfit less.", ge=1
    )
    pyramid_levels: int = setting(
        3,
        "Levels of the grid that says where a person is; the paper has 6. More are finer, and tie "
        "the model to a camera's view.",
        ge=1,
        le=6,
    )

    hidden_size: int = setting(32, "Units in each LSTM. More need more clips and time.", ge=1)
    message_rounds: int = setting(
        2, "Rounds of messages between people; 0 passes none. Each costs a pass over edges.", ge=0
    )

    seed: int = setting(0, "Seeds the weights, batches, crops and dropout.", ge=0, lt=2**32)
    epochs: int = setting(
        20, "The most passes over the clips. More fit harder classes, and take longer.", ge=1
    )
    batch_size: int = setting(
        16, "The most clips in an update. More suit a GPU, and give fewer updates.", ge=1
    )
    learning_rate: float = setting(
        0.005, "AdamW's step size. Higher learns sooner, and less steadily.", gt=0
    )
    weight_decay: float = setting(0.1, "AdamW's decay. Higher gives a simpler model.", ge=0)
    dropout: float = setting(
        0.2, "Share of hidden units dropped in training. Higher overfits less.", ge=0, lt=1
    )
    appearance_dropout: float = setting(
        0.5,
        "Chance that a training clip is shown without appearance. Higher leans on motion.",
        ge=0,
        lt=1,
    )
    input_dropout: float = setting(
        0.1,
        "The same chance for motion, and for people's places in the frame. Higher spreads the "
        "model's reliance over its inputs.",
        ge=0,
        lt=1,
    )
    label_smoothing: float = setting(
        0.1, "Share of each label spread over all classes. Higher is less confident.", ge=0, lt=1
    )
    spatial_penalty: float = setting(
        0.001, "The paper's lambda 1. Higher spreads attention over more people.", ge=0
    )
    temporal_penalty: float = setting(
        0.0001, "The paper's lambda 2. Higher shrinks the weights of moments.", ge=0
    )
    attention_penalty: float = setting(
        0.0001, "The paper's lambda 3. Higher makes the attention's parameters sparser.", ge=0
    )
    validation_folds: int = setting(
        5,
        "One in this many training groups is held out to choose the number of epochs. Fewer "
        "choose more steadily, from less training data.",
        ge=2,
    )
    patience: int = setting(
        5,
        "Epochs without a better validation loss before stopping. 0 skips validation and trains "
        "for all the epochs.",
        ge=0,
    )

    @property
    def stages(self) -> tuple[str, ...]:
        """The feature stages that are read beside `tracks`."""
        return ("appearance", "motion") if self.pixels else ()


PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "boxes": {"stagnet": {"pixels": False, "max_people": 12}},
    "paper": {
        "stagnet": {"hidden_size": 1024, "pyramid_levels": 6},
        "appearance": {"backbone": "timm/vgg16.tv_in1k", "interval_s": 0.04},
        "video": {"rate_hz": 25},
    },
}
"""By name, values for each section of the configuration."""
