import cv2
import numpy as np
import pytest

from gac.video.frame import crop_boxes
from gac.wavelet.idsc import inner_distance_context, shape_context
from gac.wavelet.paths import inner_paths
from gac.wavelet.silhouette import (
    body_prior,
    cut_with_flanks,
    person_chance,
    silhouettes,
    trace_contour,
)
from gac.wavelet.words import bag_of_words, fit_codebook
from tests.wavelet import oracle
from tests.wavelet.figures import BOX, person_mask, star, street


@pytest.mark.parametrize("step", [1, -1])
def test_a_path_goes_round_the_notch_of_a_u(step):
    shape = np.array([[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]])
    lengths, first = inner_paths(shape[::step])
    right_tip, left_tip, corner = np.arange(8)[::step][[2, 7, 4]]
    assert lengths[right_tip, left_tip] == pytest.approx(2 * np.sqrt(5) + 1, rel=1e-5)
    assert first[right_tip, left_tip] == corner


def test_collinear_edges_do_not_block_a_path():
    arm = np.array([1 + 1j, 1 + 2j, 1 + 3j, 3j, -1 + 3j, -1 + 2j])
    cross = np.concatenate([arm * 1j**turn for turn in range(4)])
    lengths, _ = inner_paths(np.stack([cross.real, cross.imag], 1))
    assert lengths[2, 16] == pytest.approx(6, rel=1e-5)  # From (1, 3) straight down to (1, -3).


@pytest.mark.parametrize("seed", range(8))
def test_inner_distances_and_contexts_agree_with_the_oracle(seed):
    contour = star(seed, 30 + 17 * seed)[:: (-1) ** seed]
    np.testing.assert_allclose(inner_paths(contour)[0], oracle.inner_paths(contour)[0], atol=1e-4)
    moved = abs(inner_distance_context(contour[None])[0] - oracle.idsc(contour)).sum(axis=1) / 2
    assert moved.mean() < 2e-3


def test_both_contexts_are_the_same_for_a_convex_shape():
    angles = np.sort(np.random.default_rng(0).uniform(0, 2 * np.pi, 12))
    ellipse = np.stack([2 * np.cos(angles), np.sin(angles)], 1)[None]
    np.testing.assert_array_equal(inner_distance_context(ellipse), shape_context(ellipse))


@pytest.mark.parametrize("describe", [inner_distance_context, shape_context])
def test_contexts_ignore_place_size_rotation_and_direction(describe):
    contour = star(0)
    moved = (contour @ [[0.6, -0.8], [0.8, 0.6]] * 40 + 7)[::-1]
    before, after = describe(np.stack([contour, moved]))
    np.testing.assert_allclose(after[::-1], before, atol=1e-6)


def test_a_bent_limb_changes_idsc_less_than_shape_context():
    contours = []
    for hand in ((180, 100), (100, 180)):
        limb = np.array([(20, 100), (100, 100), hand], np.int32)
        mask = cv2.polylines(np.zeros((200, 200), np.uint8), [limb], False, 1, 14)
        contour = trace_contour(mask[90:190, 10:190] > 0, 150, 1.8)
        contours.append(np.roll(contour, -contour[:, 0].argmin(), axis=0))
    inner, plain = (
        abs(np.subtract(*describe(np.stack(contours)))).sum()
        for describe in (inner_distance_context, shape_context)
    )
    assert inner < 0.7 * plain


@pytest.mark.parametrize("describe", [inner_distance_context, shape_context])
def test_degenerate_contours_give_whole_histograms(describe):
    tangle = np.random.default_rng(0).random((20, 2))
    contours = np.stack([tangle, tangle * 0, tangle * (1, 0), tangle[::2].repeat(2, axis=0)])
    np.testing.assert_allclose(describe(contours, 3, 8).sum(axis=2), 1, rtol=1e-5)
    assert describe(contours[:0]).shape == (0, 20, 60)


def test_words_are_cluster_centres_and_bags_their_shares():
    centres = np.array([[0, 0], [10, 0], [0, 10]], np.float32)
    descriptors = centres.repeat(50, axis=0) + np.random.default_rng(0).normal(0, 0.1, (150, 2))
    codebook = fit_codebook(descriptors, 3, seed=0)
    codebook = codebook[np.argsort(codebook @ [1, 2])]
    np.testing.assert_allclose(codebook, centres, atol=0.05)
    bags = bag_of_words(centres[[[0, 0, 0, 2], [1, 1, 2, 2]]], codebook)
    assert bags.tolist() == [[0.75, 0, 0.25], [0, 0.5, 0.5]]


@pytest.mark.parametrize("count", [0, 2, 100])
def test_too_few_distinct_descriptors_still_give_a_codebook(count):
    codebook = fit_codebook(np.ones((count, 4)), 30, seed=0)
    assert (codebook.shape, codebook.dtype) == ((30, 4), np.float32)
    assert bag_of_words(np.ones((1, 5, 4)), codebook).sum() == 1


@pytest.mark.parametrize("decimated", [False, True])
def test_silhouettes_follow_the_person_and_not_just_the_prior(decimated):
    mask = person_mask(shift=6)
    truth = crop_boxes(mask.astype(np.uint8), BOX, (128, 64))[0] > 0
    chance = person_chance(cut_with_flanks(street(mask), BOX, (128, 64))[0], 64)
    found = [*silhouettes(chance, decimated=decimated), body_prior(128, 64) > 0.5]
    *both, prior = ((each & truth).sum() / (each | truth).sum() for each in found)
    assert min(both) > 0.8 > 0.7 > prior


def test_contours_agree_with_the_oracle():
    flanked = cut_with_flanks(street(person_mask()), BOX, (128, 64))[0]
    ours = [trace_contour(mask, 150, 0.5) for mask in silhouettes(person_chance(flanked, 64))]
    np.testing.assert_allclose(ours, oracle.contours(flanked, 64, 3, 150), atol=1e-5)


def test_a_contour_is_evenly_spaced_in_true_proportions():
    y, x = np.mgrid[-1:1:128j, -1:1:64j]
    contour = trace_contour(x**2 + y**2 < 0.81, 150, aspect=0.25)
    np.testing.assert_allclose(np.ptp(contour, axis=0), [0.225, 0.9], atol=0.02)
    steps = np.hypot(*(contour - np.roll(contour, 1, axis=0)).T)
    assert steps.std() < 0.03 * steps.mean()


@pytest.mark.parametrize("image", [np.zeros((1, 1, 3), np.uint8), street(person_mask() & False)])
def test_a_crop_where_nobody_stands_out_has_no_contour(image):
    chance = person_chance(cut_with_flanks(image, BOX, (128, 64))[0], 64)
    assert [trace_contour(mask, 150, 0.5) for mask in silhouettes(chance)] == [None, None]
