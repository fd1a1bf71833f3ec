"""The Parquet store: a catalog, immutable stage outputs, labels, models and analysts' tables."""

from gac.storage.store import Store

__all__ = ["Store"]
