"""Progress on stderr: a live bar on a terminal, and an occasional line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn

LOG_EVERY_S = 30


def clock(seconds: float) -> str:
    """A length of time as `h:mm:ss`."""
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02d}:{seconds:02d}"


class Reporter:
    """Tells the user what is going on. Text is never read as markup: it may be a file's name."""

    def __init__(self, quiet: bool) -> None:
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True
        )

    def say(self, message: str) -> None:
        self._console.print(message)

    @contextmanager
    def waiting(self, title: str) -> Iterator[None]:
        """A spinner, for a step whose length is not known."""
        if not self._console.is_terminal:
            self.say(f"{title}...")
        with self._live(SpinnerColumn(), TextColumn(title, markup=False)) as progress:
            progress.add_task("")
            yield

    @contextmanager
    def bar(self, title: str, total: float, speed_unit: str) -> Iterator[Callable[[float], None]]:
        """A bar with speed and time left. Call what it yields with the amount done so far."""
        started = logged = time.monotonic()
        pace = TextColumn("{task.description}", markup=False)
        columns = TextColumn(title, markup=False), BarColumn(), TaskProgressColumn(), pace

        def update(done: float) -> None:
            nonlocal logged
            now = time.monotonic()
            speed = done / max(now - started, 1e-3)
            text = f"{speed:.3g}{speed_unit}, {clock((total - done) / speed)} left" if done else ""
            progress.update(task, completed=done, description=text)
            if not self._console.is_terminal and done and now - logged >= LOG_EVERY_S:
                logged = now
                self.say(f"{title}: {done / total:.0%}, {text}")

        with self._live(*columns) as progress:
            task = progress.add_task("", total=total)
            yield update

    def _live(self, *columns: SpinnerColumn | TextColumn | BarColumn) -> Progress:
        return Progress(
            *columns,
            console=self._console,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
