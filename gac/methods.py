"""The methods that can be trained. Importing this loads none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from gac.fusion import settings as fusion
from gac.linear import settings as linear
from gac.metric import settings as metric
from gac.stagnet import settings as stagnet

if TYPE_CHECKING:
    from gac.classifier import Classifier

Sections = Mapping[str, Mapping[str, Any]]
"""Values of settings, by section of the configuration."""


@dataclass(frozen=True)
class Method:
    """What the pipeline knows of a method without loading it.

    Attributes:
        classifier: Its `Classifier`, as "module:class".
        settings: The class of its settings.
        presets: Named sets of settings, its own and others'. `default` always applies.
        members: The methods that it combines. Their settings follow its own in its constructor.
    """

    classifier: str
    settings: type[Any]
    presets: Mapping[str, Sections] = field(default_factory=dict)
    members: tuple[str, ...] = ()


METHODS = {
    "fusion": Method(
        "gac.fusion.method:FusionMethod",
        fusion.FusionSettings,
        fusion.PRESETS,
        ("stagnet", "cayley-klein"),
    ),
    "stagnet": Method("gac.stagnet.method:StagNetMethod", stagnet.StagNetSettings, stagnet.PRESETS),
    "cayley-klein": Method(
        "gac.metric.method:CayleyKleinMethod", metric.CayleyKleinSettings, metric.PRESETS
    ),
    "linear": Method("gac.linear.method:LinearMethod", linear.LinearSettings, linear.PRESETS),
}
DEFAULT_METHOD = "fusion"
BASELINE_METHOD = "linear"

BOXES_PRESET = "boxes"
"""The preset that a method gets for a dataset without frames. Lacking it, a method needs frames."""
DEFAULT_BOXES_METHOD = "stagnet"


@dataclass(frozen=True)
class Design:
    """A method with all its settings: its own section, then its members'."""

    method: str
    settings: dict[str, dict[str, Any]]

    @property
    def stages(self) -> list[str]:
        """The feature stages that it reads."""
        return sorted({stage for section in self._sections() for stage in section.stages})

    @property
    def context_s(self) -> float:
        """How far beyond a clip it looks."""
        return max(getattr(section, "context_s", 0.0) for section in self._sections())

    def build(self) -> "Classifier":
        """An untrained classifier."""
        return resolve_name(METHODS[self.method].classifier)(*self._sections())

    def _sections(self) -> list[Any]:
        names = (self.method, *METHODS[self.method].members)
        return [METHODS[name].settings(**self.settings[name]) for name in names]
