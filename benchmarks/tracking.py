"""Tracking quality and speed on two MOTChallenge sequences. Needs the `trackeval` package."""

import time
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from gac.people.boxes import iou
from gac.people.detectors import make_detector
from gac.people.interpolate import boxes_at
from gac.people.settings import TrackSettings
from gac.people.tracker import track_people
from gac.rows import Rows
from gac.video.reader import VideoReader
from gac.video.settings import VideoSettings

SEQUENCES = {"TUD-Stadtmitte": "img1", "PETS09-S2L1": "PETS09-S2L1.mp4"}


def run(data: Path) -> dict:
    """Track each sequence in `data`/mot with the default settings.

    `frames_per_s` counts the file's frames. It includes decoding, but not loading the detector.
    """
    settings, video = TrackSettings(), VideoSettings()
    files = ("config.json", "preprocessor_config.json", "model.safetensors")
    (weights,) = {Path(hf_hub_download(settings.detector, name)).parent for name in files}
    results = {}
    with VideoReader() as reader:
        for name, footage in SEQUENCES.items():
            path = data / "mot" / name / footage
            info = reader.probe(path, 25.0)
            detector = make_detector(settings, weights)
            started_s = time.perf_counter()
            frames = reader.frames(path, info, video, 0, info.duration_s)
            tracked = track_people(frames, detector, settings, video.rate_hz)
            tracks = Rows.concat([rows for _, rows in tracked])
            elapsed_s = time.perf_counter() - started_s
            times_s = reader.frame_times(path, info)
            found = boxes_at(tracks, times_s, video.rate_hz)
            results[name] = {
                **hota(found, times_s, path.parent / "gt" / "gt.txt"),
                "frames_per_s": len(times_s) / elapsed_s,
            }
    return results


def hota(found: Rows, times_s: np.ndarray, truth_file: Path) -> dict[str, float]:
    """HOTA and its detection and association parts, in percent, against a MOT 2015 file."""
    from trackeval.metrics import HOTA

    truth = np.loadtxt(truth_file, delimiter=",")
    truth = truth[truth[:, 6] != 0]  # The others are marked as not to be scored.
    true_people, true_ids = np.unique(truth[:, 1], return_inverse=True)
    corners = truth[:, 2:4] - 1  # MOT counts pixels from 1.
    true_boxes = np.hstack([corners, corners + truth[:, 4:6]])
    frames = [(truth[:, 0] == n, found.time_s == t) for n, t in enumerate(times_s, start=1)]
    scores = HOTA().eval_sequence(
        {
            "num_gt_ids": len(true_people),
            "num_gt_dets": len(truth),
            "num_tracker_ids": found.track_id.max(initial=-1) + 1,
            "num_tracker_dets": len(found),
            "gt_ids": [true_ids[true] for true, _ in frames],
            "tracker_ids": [found.track_id[ours] for _, ours in frames],
            "similarity_scores": [
                iou(true_boxes[true, None], found["box"][ours]) for true, ours in frames
            ],
        }
    )
    return {name.lower(): 100 * float(scores[name].mean()) for name in ("HOTA", "DetA", "AssA")}
