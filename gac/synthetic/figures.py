"""An articulated, clothed figure seen from the side, as thick strokes to paint in order.

Positions are in frame heights, with y down. Body parts are in the figure's own heights.
"""

import colorsys
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

Colour = tuple[int, int, int]
Point = tuple[float, float]

THIGH, SHIN, FOOT = 0.23, 0.23, 0.06
SPINE, UPPER_ARM, FOREARM = 0.30, 0.16, 0.15
SKIN_TONES = ((232, 184, 150), (205, 150, 112), (160, 108, 74), (104, 68, 48))
HAIR_TONES = ((28, 24, 22), (72, 46, 30), (126, 70, 36), (84, 84, 88))
SHOE_COLOUR = (30, 28, 30)
FAR_SIDE_SHADE = 0.72


class Limb(NamedTuple):
    """Angles of a limb's two bones in radians: 0 hangs down, pi/2 points where the figure faces."""

    upper: float
    lower: float


@dataclass(frozen=True)
class Pose:
    """Where a figure stands and how it holds itself. Limbs are given as (far, near)."""

    x: float
    ground_y: float
    facing: int  # +1 to the right, -1 to the left
    lean: float  # radians forwards
    legs: tuple[Limb, Limb]
    arms: tuple[Limb, Limb]


@dataclass(frozen=True)
class Look:
    """What stays the same about a person."""

    stature: float  # 1 is average
    girth: float
    skin: Colour
    hair: Colour
    shirt: Colour
    trousers: Colour
    long_sleeves: bool


class Stroke(NamedTuple):
    """A line with round ends."""

    start: Point
    end: Point
    width: float
    colour: Colour


def random_colour(
    rng: np.random.Generator, saturation: tuple[float, float], value: tuple[float, float]
) -> Colour:
    """An RGB colour of any hue, with its saturation and value in the given parts of 0..1."""
    red, green, blue = colorsys.hsv_to_rgb(
        rng.random(), rng.uniform(*saturation), rng.uniform(*value)
    )
    return round(255 * red), round(255 * green), round(255 * blue)


def shade(colour: Colour, factor: float) -> Colour:
    red, green, blue = (min(255, round(channel * factor)) for channel in colour)
    return red, green, blue


def random_look(rng: np.random.Generator) -> Look:
    """Clothes are darker than any backdrop, so that background subtraction sees all of them."""
    return Look(
        stature=rng.uniform(0.9, 1.08),
        girth=rng.uniform(0.9, 1.2),
        skin=SKIN_TONES[rng.integers(len(SKIN_TONES))],
        hair=HAIR_TONES[rng.integers(len(HAIR_TONES))],
        shirt=random_colour(rng, saturation=(0.65, 0.95), value=(0.4, 0.62)),
        trousers=random_colour(rng, saturation=(0.1, 0.5), value=(0.2, 0.38)),
        long_sleeves=bool(rng.integers(2)),
    )


def figure_strokes(look: Look, pose: Pose, height: float) -> list[Stroke]:
    """The strokes of a figure `height` tall, far side first, with its lower foot on the ground."""

    def reach(origin: Point, angle: float, length: float) -> Point:
        return (
            origin[0] + pose.facing * math.sin(angle) * length * height,
            origin[1] + math.cos(angle) * length * height,
        )

    def stroke(start: Point, end: Point, width: float, colour: Colour) -> Stroke:
        return Stroke(start, end, width * height, colour)

    drop = max(THIGH * math.cos(leg.upper) + SHIN * math.cos(leg.lower) for leg in pose.legs)
    hip = (pose.x, pose.ground_y - (drop + 0.025) * height)
    up, forward = math.pi - pose.lean, math.pi / 2 - pose.lean
    shoulder = reach(hip, up, SPINE)

    def leg(limb: Limb, light: float) -> list[Stroke]:
        knee = reach(hip, limb.upper, THIGH)
        ankle = reach(knee, limb.lower, SHIN)
        toe = reach(ankle, math.pi / 2 + 0.5 * limb.lower, FOOT)
        cloth = shade(look.trousers, light)
        return [
            stroke(hip, knee, 0.095 * look.girth, cloth),
            stroke(knee, ankle, 0.068 * look.girth, cloth),
            stroke(ankle, toe, 0.05, SHOE_COLOUR),
        ]

    def arm(limb: Limb, light: float) -> list[Stroke]:
        elbow = reach(shoulder, limb.upper, UPPER_ARM)
        wrist = reach(elbow, limb.lower, FOREARM)
        sleeve, skin = shade(look.shirt, light), shade(look.skin, min(light, 1.0))
        return [
            stroke(elbow, wrist, 0.046, sleeve if look.long_sleeves else skin),
            stroke(shoulder, elbow, 0.062, sleeve),
            stroke(wrist, reach(wrist, limb.lower, 0.015), 0.052, skin),
        ]

    head = reach(shoulder, up, 0.14)
    crown = reach(reach(head, up, 0.012), forward, -0.012)
    face = reach(head, forward, 0.018)
    eye = reach(face, forward, 0.022)
    trunk_and_head = [
        stroke(shoulder, head, 0.05, shade(look.skin, 0.85)),
        stroke(reach(hip, up, 0.06), reach(hip, up, SPINE - 0.03), 0.16 * look.girth, look.shirt),
        stroke(crown, crown, 0.125, look.hair),
        stroke(face, reach(face, up, -0.022), 0.09, look.skin),
        stroke(eye, eye, 0.016, SHOE_COLOUR),
    ]
    return [
        *arm(pose.arms[0], FAR_SIDE_SHADE),
        *leg(pose.legs[0], FAR_SIDE_SHADE),
        *leg(pose.legs[1], 1.0),
        *trunk_and_head,
        *arm(pose.arms[1], 1.25),
    ]
