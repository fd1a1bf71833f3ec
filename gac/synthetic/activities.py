"""How a group moves in each activity.

A choreography draws its chances once, and returns for each person a function from seconds to pose.
Lengths are in frame heights. Nobody stands still, or background subtraction would lose them.
"""

import math
from collections.abc import Callable

import numpy as np

from gac.synthetic.figures import Limb, Pose

Motion = Callable[[float], Pose]
Choreography = Callable[[np.random.Generator, int, float], list[Motion]]

NEAREST_Y, FARTHEST_Y = 0.95, 0.68
SIDE_MARGIN = 0.12


def walking(rng: np.random.Generator, count: int, width: float) -> list[Motion]:
    """People stride across the view in lanes of their own, and turn round at its sides."""

    def walker(slot: int, ground_y: float) -> Motion:
        span = width - 2 * SIDE_MARGIN
        speed = rng.uniform(0.18, 0.25)
        # Starting spread out keeps people from hiding each other for a whole clip.
        start = span * (slot + rng.uniform(0.2, 0.8)) / count * rng.choice((-1, 1))
        first_phase = rng.uniform(0, math.tau)

        def pose(time_s: float) -> Pose:
            offset, facing = _to_and_fro(start + speed * time_s, span)
            phase = first_phase + math.tau * speed * time_s / 0.24
            swing = 0.45 * math.sin(phase)
            arms = (Limb(-swing, 0.35 - swing), Limb(swing, 0.35 + swing))
            return Pose(SIDE_MARGIN + offset, ground_y, facing, 0.06, _gait(phase, 0.42), arms)

        return pose

    lanes = rng.permutation(np.linspace(FARTHEST_Y, NEAREST_Y, count + 2)[1:-1])
    return [walker(slot, float(ground_y)) for slot, ground_y in enumerate(lanes)]


def queueing(rng: np.random.Generator, count: int, width: float) -> list[Motion]:
    """An evenly spaced line faces one way and shuffles forward, each person after the one ahead."""
    spacing = min(rng.uniform(0.16, 0.19), 0.55 * width / count)
    span = width - 2 * SIDE_MARGIN - spacing * (count - 1)
    speed, surge_hz = rng.uniform(0.055, 0.07), rng.uniform(0.5, 0.7)
    start = span * (rng.uniform(0, 0.3) + rng.integers(2))
    line_y, slope = rng.uniform(0.76, 0.87), rng.uniform(-0.015, 0.015)

    def member(place: int) -> Motion:
        forearm = rng.choice((0.15, 1.5))  # hanging, or holding a phone
        first_phase = rng.uniform(0, math.tau)

        def pose(time_s: float) -> Pose:
            offset, facing = _to_and_fro(start + speed * time_s, span)
            surge = math.tau * surge_hz * time_s + 0.8 * place
            x = SIDE_MARGIN + offset + spacing * place + 0.012 * math.sin(surge)
            legs = _gait(first_phase + math.tau * 1.1 * time_s, 0.15)
            arms = (Limb(-0.05, 0.1), Limb(0.05, forearm))
            return Pose(x, line_y + slope * place, facing, 0.02, legs, arms)

        return pose

    return [member(place) for place in range(count)]


def talking(rng: np.random.Generator, count: int, width: float) -> list[Motion]:
    """People face each other, shift from foot to foot and gesture."""

    def talker(x: float, ground_y: float, facing: int) -> Motion:
        sway, gesture = _wave(rng, 0.4, 0.55), _wave(rng, 0.8, 1.3)

        def pose(time_s: float) -> Pose:
            shift, hand = math.sin(sway(time_s)), math.sin(gesture(time_s))
            legs = _gait(2 * sway(time_s), 0.14)
            arms = (Limb(0.1, 0.9 - 0.5 * hand), Limb(0.35 + 0.2 * hand, 1.75 + 0.55 * hand))
            return Pose(x + 0.036 * facing * shift, ground_y, facing, 0.06 * shift, legs, arms)

        return pose

    return [talker(*place) for place in _face_to_face(rng, count, width)]


def fighting(rng: np.random.Generator, count: int, width: float) -> list[Motion]:
    """People lunge at each other, punch with both arms and kick."""

    def fighter(x: float, ground_y: float, facing: int) -> Motion:
        lunge, punch, kick = _wave(rng, 0.8, 1.2), _wave(rng, 1.6, 2.2), _wave(rng, 0.6, 0.9)

        def arm(thrust: float) -> Limb:
            return Limb(1.0 + 0.6 * thrust, 2.1 - 0.5 * thrust)

        def pose(time_s: float) -> Pose:
            attack, thrust = math.sin(lunge(time_s)), math.sin(punch(time_s))
            lift = max(0.0, math.sin(kick(time_s))) ** 4
            return Pose(
                x + 0.06 * facing * attack,
                ground_y - 0.012 * abs(thrust),
                facing,
                lean=0.18 + 0.22 * attack - 0.45 * lift,
                legs=(Limb(-0.2, -0.5 + 0.2 * attack), Limb(0.55 + 0.9 * lift, 0.05 + 1.2 * lift)),
                arms=(arm(-thrust), arm(thrust)),
            )

        return pose

    return [fighter(*place) for place in _face_to_face(rng, count, width)]


CHOREOGRAPHIES: dict[str, Choreography] = {
    "walking": walking,
    "queueing": queueing,
    "talking": talking,
    "fighting": fighting,
}


def _to_and_fro(distance: float, span: float) -> tuple[float, int]:
    """Position in 0..span and direction after going `distance`, turning round at both ends."""
    along = distance % (2 * span)
    return (along, 1) if along < span else (2 * span - along, -1)


def _gait(phase: float, stride: float) -> tuple[Limb, Limb]:
    """Legs that swing `stride` radians each way, each knee bending while its leg comes forward."""

    def leg(angle: float) -> Limb:
        thigh = stride * math.sin(angle)
        return Limb(thigh, thigh - 1.8 * stride * max(0.0, math.cos(angle + 0.5)))

    return leg(phase), leg(phase + math.pi)


def _wave(rng: np.random.Generator, low_hz: float, high_hz: float) -> Callable[[float], float]:
    """Phase against time, at a random rate and from a random start."""
    rate_hz, first_phase = rng.uniform(low_hz, high_hz), rng.uniform(0, math.tau)
    return lambda time_s: first_phase + math.tau * rate_hz * time_s


def _face_to_face(
    rng: np.random.Generator, count: int, width: float
) -> list[tuple[float, float, int]]:
    """(x, ground_y, facing) of people on an arc, who all face its middle."""
    spacing = min(rng.uniform(0.2, 0.24), 0.75 * width / count)
    offsets = spacing * (np.arange(count) - (count - 1) / 2)
    slack = max(0.0, width / 2 - offsets[-1] - 2 * SIDE_MARGIN)
    centre_x, centre_y = width / 2 + rng.uniform(-slack, slack), rng.uniform(0.72, 0.84)
    return [
        (centre_x + offset, centre_y + 0.2 * abs(offset) + rng.uniform(-0.02, 0.02), facing)
        for offset, facing in zip(offsets, np.where(offsets > 0, -1, 1).tolist(), strict=True)
    ]
