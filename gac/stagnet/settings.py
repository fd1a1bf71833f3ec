"""Settings of stagNet: what it reads of a clip, its size, and how it is trained."""

from dataclasses import dataclass
from typing import Any, Literal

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
        "dataset's scenes be memorised. 0 leaves appearance out.",
        ge=0,
    )
    motion_components: int = setting(
        256,
        "Principal components kept of motion, if it is wider. Fewer overfit less. 0 leaves motion "
        "out.",
        ge=0,
    )
    pyramid_levels: int = setting(
        3,
        "Levels of the grid that says where a person is; the paper has 6. More are finer, and tie "
        "the model to a camera's view.",
        ge=1,
        le=6,
    )
    geometry: Literal["paper", "posture", "full"] = setting(
        "posture",
        "What is read from boxes: the paper's pyramid and edges; those and each box's shape; or "
        "also exact places, sizes and speeds, which need more clips.",
    )

    structure: Literal["graph", "pooled", "scene"] = setting(
        "graph", "The semantic graph, or for comparison only pooled people or only the scene."
    )
    recurrent: bool = setting(True, "Whether LSTMs remember. If not, each step is read by itself.")
    attention: bool = setting(True, "Weigh people and moments. If not, all count the same.")
    layer_norm: bool = setting(
        False, "Normalise LSTM states and messages. It learns sooner, and overfits sooner."
    )
    convolution_size: int = setting(
        0, "Width of a 1x1 convolution over appearance; the paper has 1024. 0 has none.", ge=0
    )
    appearance_size: int = setting(
        0, "Width that a person's appearance is mapped to; the paper has 1440. 0 leaves it.", ge=0
    )
    hidden_size: int = setting(32, "Units in each LSTM. More need more clips and time.", ge=1)
    message_rounds: int = setting(
        2, "Rounds of messages between people; 0 passes none. Each costs a pass over edges.", ge=0
    )

    seed: int = setting(0, "Seeds the weights, batches, crops and dropout.", ge=0, lt=2**32)
    epochs: int = setting(
        20, "The most passes over the clips. More fit harder classes, and take longer.", ge=1
    )
    updates: int = setting(
        0, "The most updates, in place of `epochs`, whatever the dataset's size. 0 is off.", ge=0
    )
    batch_size: int = setting(
        16, "The most clips in an update. More suit a GPU, and give fewer updates.", ge=1
    )
    top_updates: int = setting(
        0, "Updates in a second stage, which trains only the layers above the graph.", ge=0
    )
    top_batch_size: int = setting(32, "The most clips in an update of the second stage.", ge=1)
    optimiser: Literal["adamw", "rmsprop"] = setting("adamw", "The paper has RMSprop.")
    learning_rate: float = setting(
        0.005, "The first step size. Higher learns sooner, and less steadily.", gt=0
    )
    learning_rate_decay: float = setting(
        1.0, "The last step size over the first. Lower settles more finely.", gt=0, le=1
    )
    weight_decay: float = setting(0.1, "Higher gives a simpler model.", ge=0)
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
    jitter: float = setting(
        0.0,
        "Random zoom and shift of a training clip's boxes, as a share of the frame. Higher ties "
        "the model less to a camera's view.",
        ge=0,
        le=1,
    )
    person_loss_weight: float = setting(
        1.0, "Weight of the losses on people, pairs and teams, where the clip's class has 1.", gt=0
    )
    group_balance: float = setting(
        0.0,
        "Within a class, 0 weighs every clip the same and 1 every group. Higher keeps one long "
        "recording from defining its class.",
        ge=0,
        le=1,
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
        "One in this many training groups is held out to choose the number of epochs and to "
        "calibrate confidence. Fewer choose more steadily, from less training data.",
        ge=2,
    )
    patience: int = setting(
        5,
        "Epochs without a better validation loss before stopping. 0 skips validation and "
        "calibration, and trains for all the epochs.",
        ge=0,
    )
    refit: bool = setting(
        True,
        "After validation, train afresh on all the clips. If not, the same network goes on with "
        "all of them for a while, in about half the time.",
    )
    memory_mb: float = setting(
        2000.0,
        "Memory in which a training process keeps clips. The rest are read again in each epoch.",
        ge=0,
    )
    processes: int = setting(
        0, "Processes that share each batch. 0 is one for each visible GPU, or one without.", ge=0
    )

    def __post_init__(self) -> None:
        if self.structure == "scene" and not self.stages:
            raise ValueError("structure 'scene' needs pixels; boxes allow 'graph' and 'pooled'")

    @property
    def components(self) -> dict[str, int]:
        """By feature stage that is read, the most principal components kept."""
        kept = {"appearance": self.appearance_components, "motion": self.motion_components}
        return {stage: count for stage, count in kept.items() if self.pixels and count}

    @property
    def stages(self) -> tuple[str, ...]:
        """The feature stages that are read beside `tracks`."""
        return tuple(self.components)


PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "boxes": {
        "stagnet": {
            "pixels": False,
            "geometry": "full",
            "context_s": 2.0,
            "step_s": 0.4,
            "max_people": 14,
            "hidden_size": 48,
            "layer_norm": True,
            "batch_size": 32,
            "dropout": 0.1,
            "input_dropout": 0.5,
            "jitter": 0.1,
            "person_loss_weight": 3.0,
            "group_balance": 0.7,
            "epochs": 24,
            "refit": False,
        }
    },
    "paper": {
        "stagnet": {
            "context_s": 0.0,
            "step_s": 0.04,
            "max_steps": 10,
            "max_people": 14,
            "appearance_components": 512,  # All of VGG-16's channels, so none is projected away.
            "motion_components": 0,
            "pyramid_levels": 6,
            "geometry": "paper",
            "layer_norm": False,
            "convolution_size": 1024,
            "appearance_size": 1440,
            "hidden_size": 1024,
            "updates": 20_000,
            "batch_size": 8,
            "top_updates": 10_000,
            "top_batch_size": 32,
            "optimiser": "rmsprop",
            "learning_rate": 0.001,
            "learning_rate_decay": 0.01,
            "weight_decay": 0.0,
            "dropout": 0.0,
            "appearance_dropout": 0.0,
            "input_dropout": 0.0,
            "jitter": 0.0,
            "person_loss_weight": 1.0,
            "group_balance": 0.0,
            "label_smoothing": 0.0,
            # Volleyball's lambdas. Collective Activity's are the defaults.
            "spatial_penalty": 0.01,
            "temporal_penalty": 0.001,
            "attention_penalty": 0.00001,
            "patience": 0,
        },
        "appearance": {
            "backbone": "timm/vgg16.tv_in1k",
            "interval_s": 0.04,
            "union_neighbours": 11,
        },
        "video": {"rate_hz": 25},
    },
}
"""By name, values for each section of the configuration. `paper` may be laid over `boxes`."""
