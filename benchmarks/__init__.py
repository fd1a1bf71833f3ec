"""Measurements of speed and accuracy. Each module has a `run(data)` that returns its figures."""

import gac  # noqa: F401  (switches telemetry off before any library is imported)
