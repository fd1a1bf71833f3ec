"""Writing a video that any browser plays."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import av
import numpy as np

from gac.errors import GacError


def write_video(path: Path, images: Iterable[np.ndarray], rate_hz: int) -> None:
    """Encode (height, width, 3) uint8 RGB images of one size as H.264 in MP4.

    The same images give the same bytes. 4:2:0 chroma needs even sides, so an odd side gains a copy
    of its last row or column.
    """
    remaining = iter(images)
    first = next(remaining, None)
    if first is None:
        raise GacError(f"No images to write to {path}: a video needs at least one.")
    height, width = first.shape[:2]
    padding = ((0, height % 2), (0, width % 2), (0, 0))
    # An absolute path keeps FFmpeg from reading a name with a colon as a protocol.
    with av.open(str(path.absolute()), "w", "mp4", options={"movflags": "+faststart"}) as container:
        # x264's output depends on its thread count, which by default is the machine's.
        options = {"preset": "veryfast", "crf": "20", "threads": "1"}
        stream = container.add_stream("libx264", rate_hz, options)
        stream.width, stream.height = width + width % 2, height + height % 2
        stream.pix_fmt = "yuv420p"
        for image in chain([first], remaining):
            frame = av.VideoFrame.from_ndarray(np.pad(image, padding, "edge"), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
