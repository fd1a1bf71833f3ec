"""Wavelet rows built by hand, whose class shows in the features that a test chooses."""

import numpy as np

from gac.classifier import Clip
from gac.rows import SCENE, Rows

WIDTH, POINTS, WINDOW_S = 40, 24, 2.0


def histogram(label, random):
    """Noisy shares, with more in four bins that depend on `label`, unless that is None."""
    shares = random.gamma(20, size=WIDTH)
    if label is not None:
        shares[4 * label : 4 * label + 4] *= 3
    return shares / shares.sum()


def outline(label, random):
    """A circle, or a flower with a number of petals that depends on `label`."""
    angles = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
    petals = 0 if label is None else 0.5 * np.cos((2 + 2 * label) * angles)
    radii = 20 * (1 + petals + 0.02 * random.normal(size=POINTS))
    return 32 + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def window(random, time_s=0.0, scene=None, people=(), shape=None, change=True):
    """A scene row that shows class `scene`, and tracks from 10 up that show those in `people`."""
    shown = [scene, *people]
    is_person = np.arange(len(shown)) > 0
    changes = np.array([histogram(label, random) for label in shown], np.float16)
    return Rows.at(
        time_s,
        np.array([SCENE, *range(10, 10 + len(people))]),
        texture=np.array([histogram(label, random) for label in shown], np.float16),
        change=changes if change else changes[:, :0],
        energy=np.zeros((len(shown), 0), np.float16),
        contours=np.array([[outline(shape, random)] * 2 for _ in shown], np.float16),
        contour_valid=np.column_stack([is_person, np.zeros_like(is_person)]),
        frames=np.full(len(shown), 5, np.int16),
        peak_s=0.25 * np.arange(1, len(shown) + 1, dtype=np.float32),
    )


def clip_of(*windows):
    rows = Rows.concat(windows)
    return Clip(rows.time_s[0], rows.time_s[-1] + WINDOW_S, (640, 480), {"wavelet": rows})
