"""Settings of the appearance stage, and of fine-tuning its backbone."""

from dataclasses import dataclass
from typing import ClassVar

from gac.settings import setting


@dataclass(frozen=True)
class AppearanceSettings:
    """Which network describes people and the scene, how often and in how much detail."""

    version: ClassVar[int] = 1

    backbone: str = setting(
        "timm/mobilenetv3_large_100.ra_in1k",
        "A timm model, by hub id or local folder. Larger ones see more and cost more.",
    )
    interval_s: float = setting(
        0.5, "Time between rows. Less catches brief poses, and costs time and disk.", gt=0, le=60
    )
    crop_height_px: int = setting(
        128,
        "Height that a person is stretched to. More keeps detail, and is slower.",
        ge=32,
        le=1024,
    )
    crop_width_px: int = setting(
        64, "Width that a person is stretched to. More keeps detail, and is slower.", ge=32, le=1024
    )
    scene_side_px: int = setting(
        224, "Side of the square that a frame is stretched to. More is slower.", ge=32, le=1024
    )
    union_neighbours: int = setting(
        0,
        "Nearest others whose union box with each person is described too. Each adds as much "
        "disk as the people take.",
        ge=0,
        le=32,
    )

    @property
    def weights(self) -> str:
        """The name of the weights that this stage needs."""
        return self.backbone


@dataclass(frozen=True)
class FinetuneSettings:
    """How the backbone is tuned to a dataset before its features are computed."""

    epochs: int = setting(
        0, "Passes over the crops; 0 is off. More fit the training footage closer.", ge=0, le=1000
    )
    learning_rate: float = setting(
        1e-4, "The backbone's peak step size. Higher adapts sooner, and forgets more.", gt=0, le=1
    )
    unfrozen_share: float = setting(
        0.3,
        "Share of the network's layers that learn, from its end. More needs more data and time.",
        gt=0,
        le=1,
    )
    max_crops: int = setting(
        8000, "Most crops kept to learn from. More show more variety, and cost memory.", ge=16
    )
    seed: int = setting(0, "Decides which crops are kept, their order and augmentation.", ge=0)
