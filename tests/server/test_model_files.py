"""Model files that are damaged, that change while in use, or that have one of cnnviz's own names."""

import json
import os
import shutil
from pathlib import Path

import pytest

import cnnviz
from cnnviz import zoo
from cnnviz.cli import main
from cnnviz.errors import CnnvizError, Question
from cnnviz.server import models
from cnnviz.server.api import build, explore
from cnnviz.server.messages import Subject
from cnnviz.server.model_changes import ModelChange, change_to
from cnnviz.storage.workspace import OWNER, Workspace
from cnnviz.ui.model_cards import cards
from cnnviz.zoo import BUNDLED, published, saved
from tests.server.client import live, look, post
from tests.sketches import SEVEN

VISITOR = Workspace("a" * 32)
DIGITS_WEIGHTS = 30_322
DAMAGE = {
    "dangling link": lambda path: path.symlink_to("nowhere"),
    "link to itself": lambda path: path.symlink_to(path.name),
    "folder": lambda path: (path / "inside").mkdir(parents=True),
    "pipe": os.mkfifo,
    "empty": Path.touch,
    "cut": lambda path: path.write_bytes(BUNDLED["digits"].read_bytes()[:-100]),
}


def put(path, model="digits"):
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(BUNDLED[model], path))


def listed(name, workspace=OWNER):
    """Its entry in Explore's menu, and its card."""
    menu, every_card = models.menu(workspace), cards(workspace, "light")
    json.dumps([menu, [(card.name, card.problem) for card in every_card]], ensure_ascii=False).encode()
    return {x["name"]: x for x in menu}.get(name), {card.name: card for card in every_card}.get(name)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    ("name", "file"),
    [("bad", "models/bad"), ("class/bad", "offered/bad"), ("resnet18", "downloads/resnet18")],
)
def test_a_damaged_model_is_listed_and_can_be_deleted(empty_home, damage, name, file):
    good = put(empty_home / "models/good.safetensors")
    (path := empty_home / f"{file}.safetensors").parent.mkdir(exist_ok=True)
    DAMAGE[damage](path)
    entry, card = listed(name)
    assert "damaged" in entry["caption"] and "Could not open" in card.problem
    assert listed("good")[1].contents.architecture.parameters == DIGITS_WEIGHTS
    with pytest.raises(CnnvizError):
        models.get(Subject(model=name), OWNER)
    saved.withdraw(name) if name.startswith("class/") else saved.delete(name, OWNER)
    assert not os.path.lexists(path) and good.is_file()


def test_a_name_that_is_not_text_does_not_break_the_lists(empty_home):
    path = put(empty_home / "models" / os.fsdecode(b"caf\xe9.safetensors"))
    assert all(listed("caf?"))
    saved.delete("caf?", OWNER)
    assert not path.exists()


def test_deleting_a_link_leaves_what_it_leads_to(empty_home, tmp_path):
    kept = put(tmp_path / "elsewhere/kept.safetensors")
    OWNER.models.mkdir(parents=True)
    (OWNER.models / "link.safetensors").symlink_to(kept.parent)
    saved.delete("link", OWNER)
    assert kept.is_file() and not zoo.saved_in(OWNER)


def test_saving_over_a_damaged_model_asks_first(empty_home):
    OWNER.models.mkdir(parents=True)
    DAMAGE["dangling link"](OWNER.models / "link.safetensors")
    DAMAGE["folder"](OWNER.models / "folder.safetensors")
    put(OWNER.models / "mine.safetensors")
    with pytest.raises(Question):
        saved.rename("mine", "link", OWNER)
    with pytest.raises(CnnvizError, match="A folder has the name"):
        saved.rename("mine", "folder", OWNER, overwrite=True)


def test_a_visitor_cannot_delete_sound_published_weights(empty_home):
    path = put(published.path_of("resnet18"))
    with pytest.raises(CnnvizError, match="everyone's"):
        saved.delete("resnet18", VISITOR)
    assert path.is_file()


def test_a_page_is_told_what_became_of_its_model(empty_home):
    path = put(OWNER.models / "mine.safetensors")
    shutil.copy2(path, path.with_stem("twin"))  # the same size and time
    stamp = models.get(Subject(model="mine"), OWNER).stamp
    assert change_to("mine", stamp, OWNER) is None
    saved.rename("mine", "zed", OWNER)
    assert change_to("mine", stamp, OWNER) == ModelChange("zed", "“mine” has been renamed “zed”.")
    assert change_to("mine", stamp, VISITOR).model == "digits"
    saved.rename("twin", "zed", OWNER, overwrite=True)
    assert change_to("zed", stamp, OWNER) == ModelChange(
        "zed", "“zed” has been replaced. This is the new one."
    )
    assert "“mine” has been deleted" in change_to("mine", stamp, OWNER).words
    DAMAGE["cut"](path)
    assert "“mine” is damaged" in change_to("mine", stamp, OWNER).words

    name = saved.offer(zoo.find("zed"))
    stamp = models.get(Subject(model=name), VISITOR).stamp
    saved.withdraw(name)
    assert "withdrawn" in change_to(name, stamp, VISITOR).words
    assert "run" in change_to("run:0123456789ab", stamp, OWNER).words


def test_an_open_socket_never_answers_with_a_model_that_has_gone(server, home):
    path = put(home / "models/passing.safetensors")
    stamp = post(server, "describe", {"model": "passing"}).json()["stamp"]
    with live(server) as socket:
        assert look(socket, model="passing", stamp=stamp, strokes=SEVEN)[0]["prediction"]["best"] == 7
        path.unlink()
        assert look(socket, model="passing", stamp=stamp, strokes=SEVEN)[0]["stale"] == "model"


@pytest.mark.parametrize("name", sorted(zoo.BUILT_IN))
def test_a_saved_namesake_has_a_name_of_its_own(empty_home, name):
    put(OWNER.models / f"{name}.safetensors")
    entry, card = listed(own := f"{name}.safetensors")
    assert entry["group"] == "Yours" and card.shares_name
    assert cnnviz.load(own, "cpu").architecture.parameters == DIGITS_WEIGHTS
    assert saved.offer(zoo.find(own)) == f"class/{name}"


def test_a_bare_name_says_which_model_it_means(empty_home, capsys):
    cnnviz.load("lenet5", "cpu")
    assert capsys.readouterr().err == ""
    put(OWNER.models / "lenet5.safetensors")
    assert saved.keep(cnnviz.load("digits", "cpu"), "alexnet", OWNER) == "alexnet.safetensors"

    assert cnnviz.load("lenet5", "cpu").architecture.parameters == 61_706
    assert "Your saved model of that name is “lenet5.safetensors”" in capsys.readouterr().err
    assert "(built in)" in listed("lenet5")[0]["caption"]

    assert main(["summary", "alexnet", "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["parameters"] == DIGITS_WEIGHTS and "means your saved model" in err
    assert explore.describe(Subject(model="alexnet"), OWNER)["model"] == "alexnet.safetensors"

    assert zoo.layers_named("alexnet").parameters == 60_965_224
    assert "cnnviz's own network" in capsys.readouterr().err


def test_the_famous_page_and_a_namesakes_card_edit_different_layers(empty_home):
    ask = lambda name: build.design(Subject(model=name), OWNER)["design"].layers  # noqa: E731
    famous = ask("tiny-cifar")
    put(OWNER.models / "tiny-cifar.safetensors")
    assert ask("tiny-cifar") == famous != ask("tiny-cifar.safetensors") == ask("digits")
