"""Wall-clock seconds of each command, from an empty store to events, on fight-surv."""

import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMANDS = [
    "run {clips}",
    "labels import {clips}/labels.csv --dataset fights",
    "train --dataset fights --method stagnet --name s",
    "train --dataset fights --method cayley-klein --name c",
    "evaluate --dataset fights --method stagnet",
    "score --model s",
    'query "select model, label, count(*) from events group by all"',
    "run {clips}",
    "--help",
]


def run(data: Path) -> list[dict]:
    """Each command's own output goes to stderr. The second `run` has nothing to do."""
    gac, clips = Path(sys.executable).with_name("gac"), shlex.quote(str(data / "fight-surv"))
    timings = []
    with tempfile.TemporaryDirectory() as folder:
        for command in COMMANDS:
            store = [] if command == "--help" else ["--store", folder]
            arguments = [gac, *shlex.split(command.format(clips=clips)), *store]
            started = time.perf_counter()
            subprocess.run(arguments, stdout=sys.stderr, check=True)
            timings.append({"command": command, "seconds": round(time.perf_counter() - started, 1)})
    return timings
