"""The label formats, and the one way in to all of them."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from gac.errors import GacError, UsageError
from gac.labels.csv_labels import read_csv
from gac.labels.folder_labels import read_folders
from gac.labels.label import Label, name_key

FORMATS: dict[str, Callable[[Path], list[Label]]] = {
    "csv": read_csv,
    "folders": read_folders,
}
SHEET_SUFFIXES = (".csv", ".tsv", ".txt")


def read_labels(path: Path, format: str | None = None) -> list[Label]:
    """Read all of a file's or folder's labels, or raise GacError for the first problem.

    Without a `format`, a folder is read as `folders` and a text sheet as `csv`.
    """
    if format is not None and format not in FORMATS:
        raise UsageError(f"Unknown label format {format!r}; choose from {', '.join(FORMATS)}.")
    try:
        if not path.exists():
            raise GacError(f"{path} does not exist; give a label file, or a folder of classes.")
        # Links stay as they are, as they do in the paths of videos.
        absolute = Path(os.path.abspath(path))  # noqa: PTH100
        labels = FORMATS[format or _recognise(path)](absolute)
    except OSError as error:
        raise GacError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    if not labels:
        raise GacError(f"{path} holds no labels.")
    return _with_one_spelling(labels)


def _recognise(path: Path) -> str:
    if path.is_dir():
        return "folders"
    if path.suffix.lower() in SHEET_SUFFIXES:
        return "csv"
    raise GacError(
        f"Cannot tell the label format of {path}; save it as a CSV UTF-8 file, "
        f"or choose a --format from {', '.join(FORMATS)}."
    )


def _with_one_spelling(labels: list[Label]) -> list[Label]:
    classes = _usual_spellings(label.label for label in labels)
    groups = _usual_spellings(label.group for label in labels)
    folds = _usual_spellings(label.fold for label in labels)
    return [
        replace(
            label,
            label=classes[label.label],
            group=label.group and groups[label.group],
            fold=label.fold and folds[label.fold],
        )
        for label in labels
    ]


def _usual_spellings(names: Iterable[str | None]) -> dict[str, str]:
    """Each name's commonest spelling. A tie goes to plain lower case, in any order of rows."""
    counts = Counter(name for name in names if name)
    rarest_first = sorted(counts, key=lambda name: (counts[name], name.isascii(), name))
    usual = {name_key(name): name for name in rarest_first}
    return {name: usual[name_key(name)] for name in counts}
