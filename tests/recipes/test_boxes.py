"""Boxes, targets and losses, against sums done another way."""

import random

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import cnnviz
from cnnviz.datasets import cartoon_faces, stick_figures
from cnnviz.datasets.digit_scenes import Composed, Composer
from cnnviz.recipes import landmarks, localization, super_resolution, windows, yolo
from cnnviz.recipes.boxes import Found, best_of, iou, mean_average_precision, suppression


def random_boxes(rng, count):
    corners = [(rng.randrange(10), rng.randrange(10)) for _ in range(count)]
    return torch.tensor([[x, y, x + rng.randint(1, 9), y + rng.randint(1, 9)] for x, y in corners]).float()


def by_counting_pixels(a, b):
    first, second = (
        {(x, y) for x in range(int(r[0]), int(r[2])) for y in range(int(r[1]), int(r[3]))} for r in (a, b)
    )
    return len(first & second) / len(first | second)


def test_iou_is_the_share_of_pixels_in_both():
    a, b = (random_boxes(random.Random(seed), 200) for seed in (0, 1))
    assert iou(a, b).tolist() == pytest.approx([by_counting_pixels(*pair) for pair in zip(a, b, strict=True)])


def test_suppression_keeps_a_box_unless_a_better_kept_one_overlaps_it():
    for seed in range(30):
        boxes, kept = random_boxes(random.Random(seed), 12), []
        for row, box in enumerate(boxes):
            kept += [row] * all(by_counting_pixels(box, boxes[other]) <= 0.31 for other in kept)
        rounds = suppression(boxes, 0.31)
        assert list(rounds) == kept
        assert sorted([*rounds, *(loser for losers in rounds.values() for loser in losers)]) == list(
            range(12)
        )


def test_average_precision_of_a_worked_example():
    truths = torch.tensor([[0.0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 70, 10]])
    scene = Composed(None, truths, torch.tensor([1, 1, 1, 2]))
    # Class 1: right, the same digit again, right, and one never found. Class 2: found, but called a 1.
    found = Found(truths[[0, 0, 1, 3]], torch.tensor([0.9, 0.8, 0.7, 0.6]), torch.tensor([1, 1, 1, 1]))
    assert mean_average_precision([found], [scene]) == pytest.approx(((1 + 2 / 3) / 3 + 0) / 2)


def test_a_scenes_boxes_are_tight_round_all_its_ink():
    composer = Composer("validation", None)
    for _ in range(30):
        image, boxes, _ = composer.scene(64, 160, most=7)
        ink = image[0] > 63
        for x0, y0, x1, y1 in boxes.long().tolist():
            inside = ink[y0:y1, x0:x1]
            assert inside[0].any() and inside[-1].any() and inside[:, 0].any() and inside[:, -1].any()
        for x0, y0, x1, y1 in boxes.long().tolist():
            ink[y0:y1, x0:x1] = False
        assert not ink.any()


def test_yolos_targets_read_back_as_the_scenes_boxes_and_have_the_least_loss():
    composer = Composer("validation", None)
    for _ in range(20):
        _, boxes, labels = composer.scene(64, 160, most=7)
        wanted = yolo.targets(boxes, labels, 8, 20)
        found = best_of(yolo.candidates(wanted), 0.5, 0.9)
        assert sorted(zip(found.labels.tolist(), found.boxes.round().tolist(), strict=True)) == sorted(
            zip(labels.tolist(), boxes.tolist(), strict=True)
        )
        scores = wanted.logit(1e-7)[None]
        assert yolo.loss(scores, wanted[None]) < 0.01
        assert len(labels) == 0 or yolo.loss(scores.roll(3, 3), wanted[None]) > 1


def test_an_empty_scene_teaches_only_pc():
    scores = torch.randn(1, 15, generator=torch.Generator().manual_seed(0)).requires_grad_()
    localization.loss(scores, torch.zeros(1, 15)).backward()
    assert scores.grad[0].tolist() == pytest.approx([float(scores[0, 0].detach().sigmoid()), *[0] * 14])


@pytest.mark.parametrize("shape", [(32, 32), (47, 116), (64, 161)])
def test_the_convolutional_version_gives_every_windows_scores(shape):
    network = cnnviz.load("digit-window", "cpu")
    scene = torch.rand(1, *shape, generator=torch.Generator().manual_seed(0))
    at_once = windows.as_convolutions(network).trace(scene).output
    assert_close(at_once, windows.one_by_one(network, scene), atol=1e-3, rtol=1e-4)
    for row, column in np.ndindex(*at_once.shape[1:]):
        window = scene[:, 4 * row :, 4 * column :][:, :32, :32]
        assert_close(at_once[:, row, column], network.trace(window)["scores"], atol=1e-3, rtol=1e-4)


def test_generated_landmarks_lie_on_what_is_drawn():
    generator = torch.Generator().manual_seed(0)
    poses, faces = stick_figures.random_poses(20, generator), cartoon_faces.random_faces(20, generator)
    for pose, picture in zip(poses, stick_figures.pictures_of(poses), strict=True):
        x, y = (64 * pose).long().T
        assert (picture[:, y, x].amin(0) < 0.5).all()
    points = cartoon_faces.landmarks_of(faces)
    assert_close(landmarks.openings(points), torch.stack([faces.left, faces.right], 1), atol=1e-4, rtol=0)
    for (x, y), picture in zip((64 * points[:, 8]).long(), cartoon_faces.pictures_of(faces), strict=True):
        assert picture[:, y, x].tolist() == pytest.approx([0.75, 0.3, 0.25], abs=0.01)  # the nose


def test_bicubic_is_pillows_and_psnr_is_in_decibels():
    image = super_resolution.photos.picture("cat").preview()
    small = super_resolution.shrunk(super_resolution.as_tensor(image))
    assert_close(small, super_resolution.as_tensor(image.resize((150, 150))), atol=1.01 / 255, rtol=0)
    assert super_resolution.psnr(small + 0.1, small) == pytest.approx(20, abs=1e-3)
