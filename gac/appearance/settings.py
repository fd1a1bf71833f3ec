"""Settings of the appearance stage."""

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

    @property
    def weights(self) -> str:
        """The name of the weights that this stage needs."""
        return self.backbone
