"""The methods that can be trained. Importing this loads none of them."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from gac.linear.settings import LinearSettings
from gac.metric.settings import CayleyKleinSettings
from gac.stagnet.settings import StagNetSettings

if TYPE_CHECKING:
    from gac.classifier import Classifier


@dataclass(frozen=True)
class Method:
    """A `Classifier`, as "module:class", and the class of its settings."""

    classifier: str
    settings: type[Any]

    @property
    def stages(self) -> tuple[str, ...]:
        """The feature stages that it reads."""
        return self.settings.stages

    def build(self, settings: dict[str, Any]) -> "Classifier":
        """An untrained classifier."""
        return resolve_name(self.classifier)(self.settings(**settings))


METHODS = {
    "stagnet": Method("gac.stagnet.method:StagNetMethod", StagNetSettings),
    "cayley-klein": Method("gac.metric.method:CayleyKleinMethod", CayleyKleinSettings),
    "linear": Method("gac.linear.method:LinearMethod", LinearSettings),
}
DEFAULT_METHOD = "stagnet"
BASELINE_METHOD = "linear"
