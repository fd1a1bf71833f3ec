"""How settings are declared.

Each subject keeps its settings in a frozen dataclass, in a `settings` module that imports nothing
heavy. The configuration validates them from the bounds given here, and the recipes hash them.
"""

from dataclasses import field
from typing import Any


def setting(default: Any, description: str, **bounds: float) -> Any:
    """Declare a dataclass field. `bounds` are any of `gt`, `ge`, `lt`, `le` and `multiple_of`."""
    finite = {"allow_inf_nan": False} if isinstance(default, float) else {}
    return field(default=default, metadata={"description": description, **finite, **bounds})
