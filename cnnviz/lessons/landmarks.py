"""A network finds a figure's joints and a face's eyelids from the pixels alone."""

import math
import random
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from cnnviz.datasets import cartoon_faces, stick_figures
from cnnviz.datasets.cartoon_faces import CLOSED_BELOW, WIDEST, Faces
from cnnviz.datasets.painting import SIDE
from cnnviz.datasets.stick_figures import BONES, JOINTS
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, matrix, readout, row, sign, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import buttons, slider
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import fraction, literal, num
from cnnviz.lessons.kit.onward import in_bytes, into_explore
from cnnviz.lessons.kit.pictures import Handle, picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.scenes import handle, model
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized
from cnnviz.recipes.landmarks import error, eyes, points_of

PARENTS = [bone.parent for bone in BONES.values()]
Opening = Annotated[float, Field(ge=0, le=WIDEST)]


class LandmarkSettings(LessonSettings):
    pose: Annotated[Matrix, sized((len(JOINTS), 2))] = rows(
        "32,37;32,21;32,13;23,27;17,35;42,18;47,9;27,47;25,58;39,46;41,57"
    )
    left: Opening = 0.6
    right: Opening = 0.05
    tilt: Annotated[int, Field(ge=-30, le=30)] = 8
    smile: Annotated[float, Field(ge=-1, le=1)] = 0.8


@cached
def found_in(pixels: Tensor, name: str) -> Tensor:
    network = model(name)
    return points_of(network.trace(network.architecture.input.normalize(pixels)).output)


def hanging_from(joint: int) -> list[int]:
    return [
        joint,
        *(x for child, parent in enumerate(PARENTS, 1) if parent == joint for x in hanging_from(child)),
    ]


@cached
def posing(pose: Tensor, pixels: Tensor, points: Tensor) -> Section:
    handles = [
        handle(name.capitalize(), pose[joint].tolist(), "pose", pose * SIDE, hanging_from(joint), SIDE)
        for joint, name in enumerate(JOINTS)
    ]
    bones = [[*points[parent].tolist(), *points[joint].tolist()] for joint, parent in enumerate(PARENTS, 1)]
    miss = error(points, pose)
    return Section(
        "",
        [
            "A **landmark** is a named point, such as an elbow. To find landmarks, give the network two "
            "outputs for each, an $x$ and a $y$, and train them towards the true places. Joints found in "
            "this way make a **pose**.",
            f"Drag the joints. The network is given only the {SIDE}×{SIDE} pixels, and never the handles.",
            "These figures and faces are generated, and so were all that the networks learnt from. They "
            "would make nothing of a photo. Each limb has its own colour, so that crossed ones can be told "
            "apart.",
        ],
        [
            row(
                picture("You pose it", pixels, "pixels", side=270, handles=handles),
                sign("→", "network"),
                matrix(
                    f"Its {2 * len(JOINTS)} outputs: x, y",
                    points,
                    "points",
                    limit=1,
                    cell=24,
                    chars=4,
                    rowLabels=JOINTS,
                ),
                picture(
                    "Where that puts them",
                    0.65 + 0.35 * pixels,
                    "figure",
                    side=270,
                    marks={"points": points.tolist(), "lines": bones},
                ),
            ),
            row(
                readout("Mean error, in pixels", miss * SIDE, "error", decimals=2),
                readout("As a percentage of the width", 100 * miss, "percent", decimals=1),
            ),
        ],
    )


def face_of(s: LandmarkSettings, left: float, right: float) -> Faces:
    return Faces(*torch.tensor([0.5, 0.5, 0.42, math.radians(s.tilt), left, right, s.smile, 0, 0.3])[:, None])


@cached
def blinking(s: LandmarkSettings) -> Section:
    face = face_of(s, s.left, s.right)
    pixels = in_bytes(cartoon_faces.pictures_of(face)[0])
    points = found_in(pixels, "face-landmarks")
    now, shut, wide = (
        cartoon_faces.landmarks_of(x)[0] for x in (face, face_of(s, 0, 0), face_of(s, WIDEST, WIDEST))
    )
    handles, verdicts = list[Handle](), list[Block]()
    for eye, lid, gap, width in zip(("left", "right"), (1, 5), *eyes(points * SIDE), strict=True):
        track = [shut[lid].tolist(), wide[lid].tolist()]
        handles.append(
            {
                "label": f"The {eye} eyelid",
                "at": now[lid].tolist(),
                "key": eye,
                "units": WIDEST,
                "track": track,
            }
        )
        state = "closed" if gap / width < CLOSED_BELOW else "open"
        verdicts += [
            readout(f"The {eye} eye is", state, f"{eye}_eye"),
            formula(f"{fraction(num(gap, 2), num(width, 2))} ≈ {num(gap / width, 2)}"),
        ]
    presets = {"Open": (0.7, 0.7), "Wink": (0.6, 0.05), "Sleepy": (0.3, 0.3), "Shut": (0, 0)}
    return Section(
        "Is the eye closed?",
        [
            "A second network finds eleven points on a face. Nothing in it knows what a blink is. But divide "
            "the gap between an eye's lids by the eye's width, and you have its **opening**.",
            f"Below {CLOSED_BELOW} the eye counts as closed. Dividing by the width makes that hold for a "
            "face of any size. Drag a lid down. Left and right are as you see them.",
            into_explore("See inside this network", "model=face-landmarks&layer=output", pixels),
        ],
        [
            row(
                picture("You close its eyes", pixels, side=270, handles=handles),
                sign("→", "network"),
                picture(
                    "The points that it finds", pixels, "face", side=270, marks={"points": points.tolist()}
                ),
                column(*verdicts),
            ),
            row(
                column(slider(s, "left", "Left eye", 0.01), slider(s, "right", "Right eye", 0.01)),
                column(slider(s, "tilt", "Tilt"), slider(s, "smile", "Smile", 0.1)),
                buttons(
                    "", {name: {"left": left, "right": right} for name, (left, right) in presets.items()}
                ),
            ),
        ],
    )


def view(s: LandmarkSettings) -> View:
    pose = stick_figures.jointed(torch.tensor(s.pose) / SIDE)
    pixels = in_bytes(stick_figures.pictures_of(pose[None])[0])
    code = [
        "import cnnviz",
        "from cnnviz.datasets.stick_figures import pictures_of",
        "",
        f"{literal('pose', pose * SIDE)} / {SIDE}",
        'network = cnnviz.load("pose")',
        "pixels = (255 * pictures_of(pose[None])[0]).round() / 255",
        "x = network.architecture.input.normalize(pixels)",
        "points = network.trace(x).output.view(-1, 2)",
        f"error = {SIDE} * (points - pose).norm(dim=1).mean()",
    ]
    return View([posing(pose, pixels, found_in(pixels, "pose")), blinking(s)], code, given=pixels)


def exercise(rng: random.Random) -> Exercise:
    left, middle, width, gap = (
        rng.randint(10, 30),
        rng.randint(20, 30),
        rng.choice([8, 10, 16, 20]),
        rng.randint(1, 7),
    )
    upper, lower, across = middle - gap // 2, middle - gap // 2 + gap, left + width // 2
    points = torch.tensor([[left, middle], [across, upper], [left + width, middle], [across, lower]])
    return Exercise(
        "The network gives these points for one eye, in pixels. What is the eye's opening, to two decimals?",
        [
            matrix(
                "x, y",
                points,
                ramp="plain",
                rowLabels=["left corner", "upper lid", "right corner", "lower lid"],
            )
        ],
        gap / width,
        [
            text("Divide the gap between the lids by the distance between the corners."),
            formula(f"{fraction(f'{lower} − {upper}', f'{left + width} − {left}')} = {num(gap / width, 4)}"),
        ],
        tolerance=0.006,
    )


QUESTION = Question(
    "How does the network know that one pair of its outputs is the left elbow?",
    (
        "That pair was the left elbow in every training label",
        "Training pulled the pair towards that joint each time. The order of the labels is all that gives "
        "it a meaning.",
    ),
    {
        "It has a skeleton built in, which it fits to the picture": (
            "It has only layers of weights. Nothing but its training keeps the points in the shape of a body."
        ),
        "It finds all the joints, and then sorts them by place": (
            "Nothing is sorted. An elbow can be above or below a hand, and keeps its own pair of outputs."
        ),
        "It reads where the handle is that you have dragged": (
            "The handles only draw the figure. The network is given the pixels, and nothing else."
        ),
    },
)

LESSON = Lesson(
    "landmarks",
    "Landmarks and pose",
    "Pose a figure and blink a face. The network finds the points from pixels.",
    LandmarkSettings,
    view,
    exercise,
    {
        "Waving": {},
        "Running": {"pose": "30,36;36,21;40,14;26,21;19,28;44,29;52,22;23,45;12,43;41,41;40,53"},
        "Handstand": {"pose": "32,27;32,42;32,50;23,47;22,58;41,47;42,58;25,17;18,8;39,17;46,8"},
    },
    ("See how this network computes a joint", "model=pose&layer=output"),
    ["figure", "face"],
    question=QUESTION,
)
