"""The browser's types and limits come from the Python."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, NotRequired, TypedDict

import pytest
from pydantic import BaseModel, PositiveInt

from cnnviz.figures.forms import Rest
from cnnviz.lessons.kit.block_types import SignBlock
from cnnviz.server.api.build import CheckedDesign
from cnnviz.server.api.import_form import ImportForm
from cnnviz.server.api.train import PlanPreview
from cnnviz.server.live.frames import Prediction
from cnnviz.server.models import NetworkInfo
from cnnviz.ui import generate
from cnnviz.ui.typescript import Declarations

ROOT = Path(__file__).parents[1]
Fruit = Literal["fig", "pear"]


class Pair(NamedTuple):
    left: int
    right: str | None


@dataclass
class Spot:
    at: tuple[float, float]


class Model(BaseModel):
    sides: tuple[PositiveInt, ...]


class Reply(TypedDict):
    fruit: Fruit
    pairs: Sequence[Pair | bool]
    spots: dict[str, Spot]
    model: NotRequired[Model]
    replies: "list[Reply]"


@pytest.mark.parametrize("name", ["replies.d.ts", "limits.js"])
def test_the_generated_files_are_up_to_date(name):
    assert (generate.FOLDER / name).read_text("utf-8") == generate.files()[name], "Run `make types`."


def test_every_route_says_what_it_replies():
    for table in ("Replies", "JobResults", "SocketReplies"):
        routes = re.search(rf"interface {table} {{(.*?)}}", generate.replies(), re.DOTALL)[1]
        assert not re.findall(r".*\bany\b.*", routes)


def test_annotations_become_declarations():
    declarations = Declarations({"Fruit": Fruit})
    assert declarations.type_of(list[Reply] | None) == "Reply[] | null"
    assert " ".join(str(declarations).split()) == (
        'export type Fruit = "fig" | "pear"; '
        "export interface Model { sides: number[]; } "
        "export type Pair = [left: number, right: string | null]; "
        "export interface Reply { fruit: Fruit; pairs: (Pair | boolean)[]; spots: Record<string, Spot>; "
        "model?: Model; replies: Reply[]; } "
        "export interface Spot { at: [number, number]; }"
    )


def test_what_json_cannot_hold_is_refused_and_so_are_two_types_of_one_name():
    with pytest.raises(TypeError, match="no TypeScript form"):
        Declarations({}).type_of(set[int])
    with pytest.raises(TypeError, match="Two types are named Reply"):
        Declarations({}).type_of(Reply | TypedDict("Reply", {"other": int}))


def test_renaming_a_key_in_python_fails_the_check_of_the_javascript(tmp_path, monkeypatch):
    renamed = {
        Prediction: "probabilities",
        Rest: "count",
        NetworkInfo: "camLayers",
        SignBlock: "label",
        CheckedDesign: "rows",
        PlanPreview: "freezable",
        ImportForm: "canBeKept",
    }
    for kind, key in renamed.items():
        monkeypatch.setitem(kind.__annotations__, "renamed", kind.__annotations__[key])
        monkeypatch.delitem(kind.__annotations__, key)
    web = shutil.copytree(ROOT / "cnnviz/ui/web", tmp_path / "cnnviz/ui/web")
    shutil.copy(ROOT / "tsconfig.json", tmp_path)
    (web / "generated/replies.d.ts").write_text(generate.replies(), "utf-8")
    tsc = subprocess.run(
        ["node", ROOT / "node_modules/typescript/bin/tsc", "-p", tmp_path], capture_output=True, text=True
    )
    for key in renamed.values():
        assert f"Property '{key}' does not exist" in tsc.stdout, key
