"""Choosing the person detector."""

from pathlib import Path

from gac.people.background import MotionDetector
from gac.people.detection import Detector
from gac.people.settings import TrackSettings


def make_detector(settings: TrackSettings, weights: Path | None) -> Detector:
    """A detector for one segment. `weights` is the local folder of `settings.weights`, if any."""
    if weights is None:
        return MotionDetector()
    # torch and transformers take seconds to import, and the motion detector needs neither.
    from gac.people.pretrained import PretrainedDetector

    return PretrainedDetector(weights, settings.detector_side_px)
