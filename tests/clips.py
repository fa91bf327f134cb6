"""Video for Chromium's fake camera, made from pictures."""

import math
from itertools import product

import numpy as np
from PIL import Image, ImageDraw

SIZE, FRAMES_A_SECOND = (640, 480), 30


def write_clip(path, frames):
    """As Motion JPEG, which Chromium plays at 30 frames a second, round and round. Returns its options."""
    with path.open("wb") as file:
        for frame in frames:
            frame.convert("RGB").save(file, "JPEG", quality=90)
    return [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={path}",
    ]


def hand_held(pictures, frames_each):
    """Each picture in turn. It sways, and has a sensor's noise, so no two frames are alike."""
    noise = np.random.default_rng(0)
    for picture, frame in product(pictures, range(frames_each)):
        angle, width = 2 * math.pi * frame / frames_each, 0.9 * picture.width
        height = width * SIZE[1] / SIZE[0]
        left = (picture.width - width) / 2 + 0.04 * width * math.sin(angle)
        top = (picture.height - height) / 2 + 0.04 * height * math.cos(angle)
        seen = picture.resize(SIZE, Image.Resampling.BICUBIC, (left, top, left + width, top + height))
        yield Image.fromarray(
            (np.asarray(seen) + noise.normal(0, 2, (*SIZE[::-1], 1))).clip(0, 255).astype(np.uint8)
        )


def on_paper(*digits):
    """Strokes in pad units, side by side in the middle of a grey page."""
    page = Image.new("RGB", (800, 800), (205, 200, 190))
    for place, strokes in enumerate(digits):
        corner = (400 + 150 * (place - len(digits) / 2) - 25, 300)
        for stroke in strokes:
            points = np.reshape(stroke, (-1, 2)) / 5 + corner
            ImageDraw.Draw(page).line(points.ravel().tolist(), fill=(30, 35, 70), width=8, joint="curve")
    return page
