import gac  # noqa: F401  (switches telemetry off before any library is imported)
