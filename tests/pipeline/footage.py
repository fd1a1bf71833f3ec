"""Small rendered videos, and ways to look at what gac made of them."""

import os
import subprocess
import sys
from pathlib import Path

from gac.synthetic.scenes import render_scene
from gac.video.writer import write_video

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[2]
NOTHING = {"tracks": 0, "wavelet": 0, "appearance": 0, "motion": 0}


def write_clip(path, seed=0, seconds=2, activity="walking"):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, (image for image, _ in render_scene([activity], seconds, seed)), 15)
    return path


def gac(*arguments, cwd, **environment):
    command = [BIN / "gac", *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=900
    )
