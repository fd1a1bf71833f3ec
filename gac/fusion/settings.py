"""Settings of fusion. stagNet and Cayley-Klein keep their own."""

from dataclasses import dataclass
from typing import Any, ClassVar

from gac.settings import setting


@dataclass(frozen=True)
class FusionSettings:
    """The members that only fusion has, and how all of them are weighed."""

    stages: ClassVar[tuple[str, ...]] = ("appearance", "motion")

    trees: int = setting(
        300, "Trees in the motion forest. More are steadier, and make a larger model.", ge=1
    )
    evenness: float = setting(
        1.0,
        "Pull of the members' weights towards equal. Less follows the held-out clips more "
        "closely, which takes more of them.",
        gt=0,
    )
    seed: int = setting(0, "Seeds the inner folds and the forest.", ge=0, lt=2**32)


PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    # Fusion calibrates on folds of its own, so stagNet is spared its validation run in each.
    "default": {"stagnet": {"patience": 0}},
}
"""By name, values for each section of the configuration."""
