"""From stored rows to chunks: reduction, alignment and cropping."""

from dataclasses import replace

import numpy as np
import pytest

from gac.errors import GacError
from gac.rows import Rows
from gac.stagnet.alignment import nearest_rows
from gac.stagnet.batch import Chunk, chunk_along, covering_chunks
from gac.stagnet.reduction import Reduction
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.targets import targets
from tests.stagnet.clips import annotate, make_clip, timelines_of, wander, with_rows, with_unions


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_reduction_keeps_the_shared_factor_whatever_the_columns_units(rng):
    factor = rng.standard_normal(500)
    features = (factor[:, None] + rng.normal(0, 0.5, (500, 40))) * rng.uniform(0.1, 50, 40) + 7
    reduced = Reduction.fit(features, 3)(features)
    assert abs(np.corrcoef(reduced[:, 0], factor)[0, 1]) > 0.99
    assert reduced.mean(axis=0) == pytest.approx([0, 0, 0], abs=1e-4)
    assert reduced.var(axis=0).mean() == pytest.approx(1, abs=1e-3)


def test_narrow_features_are_standardised_and_clipped_and_constants_ignored():
    reduction = Reduction.fit(np.array([[1, 5], [5, 5]], np.float16), 8)
    assert reduction(np.array([[7, 9], [6e4, 5]], np.float16)).tolist() == [[2, 0], [5, 0]]
    with pytest.raises(GacError, match="3 wide; this model reads 2"):
        reduction(np.zeros((1, 3)))


@pytest.mark.parametrize("count", [0, 1, 2])
def test_reduction_needs_no_more_rows_than_there_are(rng, count):
    reduced = Reduction.fit(rng.random((count, 20)), 8)(rng.random((5, 20)))
    assert reduced.shape == (5, 8)
    assert np.isfinite(reduced).all()


def test_nearest_rows_match_a_plain_search(rng):
    rows = Rows(np.sort(rng.uniform(0, 9, 60)), rng.choice([-1, 0, 2, 7], 60), {})
    tracks, times = rng.integers(-1, 9, 200), rng.uniform(-1, 10, 200)
    expected = [
        min(np.flatnonzero(rows.track_id == k), key=lambda i: abs(rows.time_s[i] - t), default=-1)
        for k, t in zip(tracks, times, strict=True)
    ]
    assert nearest_rows(rows, tracks, times).tolist() == expected


@pytest.mark.parametrize("start_s", [0, 0.3, 86399.7])
def test_a_step_between_two_rows_takes_the_earlier(rng, start_s):
    clip = make_clip(rng, wander(rng, 12, 1), start_s=start_s)
    (timeline,) = timelines_of([clip])
    stored = clip.rows["appearance"].people()["features"]
    assert timeline.time_s - start_s == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1])
    assert np.array_equal(timeline.people["appearance"][:, :-1], stored[[0, 0, 1, 1, 2, 2]])


def test_gaps_stay_gaps_and_a_missing_stage_is_flagged(rng):
    centres = wander(rng, 12, 2)
    centres[3:8, 0] = centres[:2, 1] = centres[4:, 1] = np.nan  # Track 1 misses every appearance.
    people = timelines_of([make_clip(rng, centres)])[0].people
    long, short = people.take(people.track_id == 0), people.take(people.track_id == 1)
    assert (long["step"].tolist(), short["step"].tolist()) == ([0, 1, 4, 5], [1])
    assert long["appearance"][:, -1].tolist() == [1] * 4
    assert not short["appearance"].any()
    assert short["motion"][:, -1].tolist() == [1]


def test_boxes_sparser_than_the_steps_leave_no_holes(rng):
    clip = make_clip(rng, wander(rng, 21, 1))
    tracks = clip.rows["tracks"].take(slice(None, None, 10))
    people = timelines_of([with_rows(clip, tracks=tracks)])[0].people
    assert np.array_equal(people["box"], tracks["box"][[0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2]])


def test_a_crowd_keeps_those_who_are_tall_and_stay_in_view(rng):
    centres = wander(rng, 10, 4)
    centres[2:, 2] = np.nan
    (timeline,) = timelines_of([make_clip(rng, centres, height=np.array([30, 90, 100, 60]))])
    assert Chunk.at(timeline, 0, StagNetSettings(max_people=2)).track_id.tolist() == [1, 3]


def test_chunks_of_a_long_clip_are_full_and_reach_every_step(rng):
    settings = StagNetSettings(max_steps=4)
    (timeline,) = timelines_of([make_clip(rng, wander(rng, 20, 2))])
    covering = [chunk.steps for chunk in covering_chunks(timeline, settings)]
    assert covering == [slice(0, 4), slice(3, 7), slice(6, 10)]
    crops = [chunk_along(timeline, rng.random(), settings).steps for _ in range(100)]
    assert {(crop.start, crop.stop) for crop in crops} == {(i, i + 4) for i in range(7)}


def test_context_is_read_but_the_steps_stay_inside_the_clip(rng):
    centres = wander(rng, 30, 2)
    centres[10:, 1] = np.nan  # Track 1 has left before the clip.
    clip = replace(make_clip(rng, centres), start_s=1.0, end_s=1.95)
    (timeline,) = timelines_of([clip], StagNetSettings(context_s=1, appearance_components=0))
    assert timeline.time_s == pytest.approx([1, 1.2, 1.4, 1.6, 1.8])
    assert set(timeline.people.track_id) == {0}
    motion = clip.rows["motion"]
    for track, context in ((0, timeline.people["context"]), (-1, timeline.scene["context"])):
        own = motion["features"][motion.track_id == track].astype(float)
        assert context[2] == pytest.approx([*own[:5].mean(0), 1, *own[10:].mean(0), 1], abs=1e-5)


def test_travel_of_a_walker_and_a_bystander_under_a_panning_camera(rng):
    time_s = np.arange(21)[:, None] / 10
    x = 300 + 8 * time_s + np.maximum(time_s - 1, 0) * [80, 0]  # One sets off, a height a second.
    clip = make_clip(rng, np.stack([x, np.full_like(x, 200)], -1))
    settings = StagNetSettings(pixels=False, context_s=1)
    (timeline,) = timelines_of([replace(clip, start_s=1.0, end_s=1.1)], settings)
    _, before, after, _ = timeline.people["travel"].reshape(2, 4, 8).swapaxes(0, 1)
    # Along x in heights a second: as seen, and against the crowd.
    assert np.sinh(before[:, [0, 3]]) / 10 == pytest.approx(
        np.array([[0.1, 0], [0.1, 0]]), abs=1e-4
    )
    assert np.sinh(after[:, [0, 3]]) / 10 == pytest.approx(
        np.array([[1.1, 0.5], [0.1, -0.5]]), abs=1e-4
    )
    assert after[:, 6:] == pytest.approx(np.array([[0, 1], [0, 1]]), abs=1e-4)


def test_without_neighbours_there_are_no_union_inputs(rng):
    clip = make_clip(rng, wander(rng, 4, 3))
    lines = timelines_of([clip, with_unions(rng, clip, 0), with_unions(rng, clip, 2)])
    assert [line.widths.get("union") for line in lines] == [None, None, 25]


def test_each_step_learns_from_the_nearest_annotated_moment(rng):
    clip = make_clip(rng, np.tile([[100.0, 100], [300, 100]], (10, 1, 1)))
    early = annotate(clip, 0.1, shift=[0, 8, 4, 0], action=[3, 4])
    late = annotate(clip, 0.8, action=[5, 6]).take(slice(1))  # Only track 1.
    found = targets(timelines_of([clip])[0], clip.rows["tracks"], Rows.concat([early, late]))
    assert found["action"].reshape(5, 2).T.tolist() == [[3, 3, 3, -1, -1], [4, 4, 4, 6, 6]]
    assert found["offset"][0] == pytest.approx([0, 8 / 80, 4 / 32, 0, 1])
    assert found["offset"][-2:].tolist() == [[0, 0, 0, 0, 0], [0, 0, 0, 0, 1]]
