"""The label formats, and the one way in to all of them."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from gac.errors import GacError, UsageError
from gac.labels.annotations import Annotations
from gac.labels.behave import is_behave, read_behave
from gac.labels.collective import is_collective, is_social_cad, read_collective, read_social_cad
from gac.labels.csv_labels import read_csv
from gac.labels.folder_labels import read_folders
from gac.labels.label import name_key
from gac.labels.volleyball import is_volleyball, read_volleyball

FORMATS: dict[str, Callable[[Path], Annotations]] = {
    "csv": read_csv,
    "folders": read_folders,
    "volleyball": read_volleyball,
    "collective": read_collective,
    "social-cad": read_social_cad,
    "behave": read_behave,
}
LAYOUTS = {
    "volleyball": is_volleyball,
    "collective": is_collective,
    "social-cad": is_social_cad,
    "behave": is_behave,
}
SHEET_SUFFIXES = (".csv", ".tsv", ".txt")


def read_labels(path: Path, format: str | None = None) -> Annotations:
    """Read all of a file's or folder's labels, or raise GacError for the first problem.

    Without a `format`, a folder is read as the benchmark whose layout it has, else as `folders`,
    and a text file as `csv`, unless it is BEHAVE's markup.
    """
    if format is not None and format not in FORMATS:
        raise UsageError(f"Unknown label format {format!r}; choose from {', '.join(FORMATS)}.")
    try:
        if not path.exists():
            raise GacError(f"{path} does not exist; give a label file, or a folder of classes.")
        # Links stay as they are, as they do in the paths of videos.
        absolute = Path(os.path.abspath(path))  # noqa: PTH100
        annotations = FORMATS[format or _recognise(path)](absolute)
    except OSError as error:
        raise GacError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    if not annotations.labels:
        raise GacError(f"{path} holds no labels.")
    return _with_one_spelling(annotations)


def _recognise(path: Path) -> str:
    if path.is_dir():
        fitting = [format for format, has_layout in LAYOUTS.items() if has_layout(path)]
        if len(fitting) > 1:
            raise GacError(f"{path} holds {' and '.join(fitting)} labels; choose with --format.")
        return fitting[0] if fitting else "folders"
    if is_behave(path):
        return "behave"
    if path.suffix.lower() in SHEET_SUFFIXES:
        return "csv"
    raise GacError(
        f"Cannot tell the label format of {path}; save it as a CSV UTF-8 file, "
        f"or choose a --format from {', '.join(FORMATS)}."
    )


def _with_one_spelling(annotations: Annotations) -> Annotations:
    labels, vocabulary = annotations.labels, annotations.vocabulary
    classes = _usual_spellings(label.label for label in labels)
    groups = _usual_spellings(label.group for label in labels)
    folds = _usual_spellings(label.fold for label in labels)
    labels = [
        replace(
            label,
            label=classes[label.label],
            group=label.group and groups[label.group],
            fold=label.fold and folds[label.fold],
        )
        for label in labels
    ]
    mirrored = {classes.get(a, a): classes.get(b, b) for a, b in vocabulary.mirrored.items()}
    return replace(annotations, labels=labels, vocabulary=replace(vocabulary, mirrored=mirrored))


def _usual_spellings(names: Iterable[str | None]) -> dict[str, str]:
    """Each name's commonest spelling. A tie goes to plain lower case, in any order of rows."""
    counts = Counter(name for name in names if name)
    rarest_first = sorted(counts, key=lambda name: (counts[name], name.isascii(), name))
    usual = {name_key(name): name for name in rarest_first}
    return {name: usual[name_key(name)] for name in counts}
