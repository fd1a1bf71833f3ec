"""Helper processes that print nothing and never outlive gac."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gac.errors import GacError


class Child:
    """`python -m module ...` in a process group of its own, out of reach of Ctrl-C."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        folder: Path,
        keep_fds: Sequence[int] = (),
    ) -> None:
        self._name, self._log = name, folder / f"{name}.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("tether.py"), *command],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=keep_fds,
                start_new_session=True,
            )

    def check(self) -> None:
        """Raise if it has ended."""
        if self._process.poll() is not None:
            last_line = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise GacError(f"the {self._name} stopped: {last_line or 'it was killed'}")

    def stop(self) -> None:
        # Every write to the store is atomic, so there is nothing to wait for.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
