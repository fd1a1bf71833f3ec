"""Settings of the plain classifier."""

from dataclasses import dataclass
from typing import ClassVar

from gac.settings import setting


@dataclass(frozen=True)
class LinearSettings:
    """How the plain classifier tunes itself."""

    stages: ClassVar[tuple[str, ...]] = ("appearance", "motion")

    inner_folds: int = setting(
        5,
        "Most folds of the training groups on which regularisation is chosen. More is steadier, "
        "and slower.",
        ge=2,
        le=20,
    )
