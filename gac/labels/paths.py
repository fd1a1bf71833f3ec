"""Finding the videos that a label file names, also when it was written on Windows."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath


class VideoLocator:
    """Resolves the paths written in one label file, which lies in `folder`.

    An absolute Windows path cannot exist here, so its start is replaced by `folder`. Only the start
    that all of them share may go: `C:/cam1/a.mp4` and `C:/cam2/a.mp4` never become one file.
    """

    def __init__(self, folder: Path, written: Iterable[str]) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        parents = {path.parent for path in map(PureWindowsPath, written) if path.drive}
        levels = zip(*(parent.parts for parent in parents), strict=False)
        shared = [len(set(map(_caseless, names))) == 1 for names in levels]
        self._shared_depth = [*shared, False].index(False)

    def find(self, text: str) -> Path | None:
        """The file or folder that `text` names, if there is one."""
        if (self._folder / text).exists():
            return self._folder / text
        path = PureWindowsPath(text)
        for dropped in range(1, self._shared_depth + 1) if path.drive else [0]:
            if found := self._walk(path.parts[dropped:]):
                return found
        return None

    def _walk(self, names: Iterable[str]) -> Path | None:
        """Follow names as Windows would, in any letter case, unless two entries fit."""
        path = self._folder
        for name in names:
            fits = [path / name] if (path / name).exists() else self._entries(path, name)
            if len(fits) != 1:
                return None
            path = fits[0]
        return path

    def _entries(self, folder: Path, name: str) -> list[Path]:
        if folder not in self._listings:
            self._listings[folder] = {}
            for entry in folder.glob("*"):
                self._listings[folder].setdefault(_caseless(entry.name), []).append(entry)
        return self._listings[folder].get(_caseless(name), [])


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
