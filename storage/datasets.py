"""Labelled datasets: the user's own work, so versioned and never overwritten."""

from dataclasses import dataclass

from gac.errors import GacError
from gac.labels.samples import Sample
from gac.storage.files import Files, Numbered, check_name
from gac.storage.records import records_from_table, records_to_parquet


@dataclass(frozen=True)
class Dataset:
    """One version of a dataset."""

    name: str
    version: int
    samples: list[Sample]


class Datasets:
    """The datasets of a store."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def names(self) -> list[str]:
        return [name for name in self._files.names("datasets") if self._versions(name).numbers()]

    def latest(self, name: str) -> Dataset:
        versions = self._versions(name)
        if not (numbers := versions.numbers()):
            known = ", ".join(self.names()) or "none yet; see `gac labels import`"
            raise GacError(f"there is no dataset {name!r} (the store has {known})")
        table = self._files.read_table(versions.key(numbers[-1]))
        return Dataset(name, numbers[-1], records_from_table(table, Sample))

    def save(self, name: str, samples: list[Sample]) -> Dataset:
        """Add a version, unless the latest one holds the same samples."""
        if name in self.names() and (latest := self.latest(name)).samples == samples:
            return latest
        return Dataset(name, self._versions(name).add(records_to_parquet(samples)), samples)

    def _versions(self, name: str) -> Numbered:
        return Numbered(self._files, f"datasets/{check_name('dataset', name)}", ".parquet")
