"""Settings of the plain classifier."""

from dataclasses import dataclass
from typing import Any

from gac.settings import setting


@dataclass(frozen=True)
class LinearSettings:
    """What the plain classifier reads, and how it tunes itself."""

    pixels: bool = setting(
        True, "Read appearance and motion. Without, boxes and tracks alone, so no video is needed."
    )
    inner_folds: int = setting(
        5,
        "Most folds of the training groups on which regularisation is chosen. More is steadier, "
        "and slower.",
        ge=2,
        le=20,
    )

    @property
    def stages(self) -> tuple[str, ...]:
        """The feature stages that are read beside `tracks`."""
        return ("appearance", "motion") if self.pixels else ()


PRESETS: dict[str, dict[str, dict[str, Any]]] = {"boxes": {"linear": {"pixels": False}}}
"""By name, values for each section of the configuration."""
