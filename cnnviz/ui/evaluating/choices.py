"""The menus: which models, which data and which part of it. Every choice lives in the address."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cnnviz import zoo
from cnnviz.datasets import library, public, titles
from cnnviz.datasets.dataset import SPLITS, Summary
from cnnviz.datasets.kept import Part
from cnnviz.errors import CnnvizError
from cnnviz.evaluation.matching import go_by_number
from cnnviz.server import models
from cnnviz.server.model_changes import renamed
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.training.record import Record, is_run, step_in
from cnnviz.ui import kit
from cnnviz.ui.ended_runs import ended_runs
from cnnviz.ui.page import news_from
from cnnviz.zoo import attached, shown
from cnnviz.zoo.finding import header_of

PARTS: dict[Part, str] = {"test": "Test", "validation": "Validation", "train": "Training", "all": "All"}
PICTURES = dict.fromkeys(("true", "predicted", "row"))  # these mean nothing for another model or other data


class Choices(NamedTuple):
    model: str
    versus: str | None
    data: str | None  # None if no data here has the model's classes
    part: Part

    @property
    def models(self) -> list[str]:
        return [self.model, self.versus] if self.versus else [self.model]


def classifiers(workspace: Workspace) -> dict[str, str]:
    """Each one's caption, by its name. The runs come last."""
    found = {
        x["name"]: f"{x['name']} · get {x['download']} MB" if "download" in x else x["name"]
        for x in models.menu(workspace)
        if x.get("task") == "classes" or "download" in x
    }
    for run in reversed(ended_runs(workspace).values()):
        if run.record.snapshots:
            found[run.record.key] = f"{run.title} · {run.heading.data.title}"
    return found


def listing(workspace: Workspace) -> dict[Path, str]:
    """It changes whenever a model, a data set or a run's result comes, changes or goes."""
    results = workspace.runs.glob("*/result.json")
    paths = [*zoo.available_and_shown(workspace).values(), *workspace.data.glob("*.safetensors"), *results]
    return {path: files.stamp(path) for path in paths}


def suits(model: str, data: str, workspace: Workspace) -> bool:
    """Whether the two may be paired unasked. Bare numbers fit many a model, so they need more in common."""
    if not attached.fits(model, data, workspace):
        return False
    summary, architecture = (
        library.summary(data, workspace),
        header_of(zoo.locate(model, workspace)).architecture,
    )
    labels, classes, spec = summary.classes, architecture.classes, architecture.input
    if not all(label.isdecimal() for label in labels):
        return True
    if summary.preparation != spec.preparation:
        return False
    if go_by_number(labels, classes):
        return data not in public.SOURCES and len(labels) == len(classes)
    return spec.preparation == "handwriting" or len(labels) == len(classes)  # a few digits are still digits


def _data_for(model: str, candidates: list[str], workspace: Workspace) -> str | None:
    """Its own data, or else the first of these that has its classes."""
    with suppress(CnnvizError):  # its weights have yet to be downloaded
        if own := attached.data_of(model, workspace):
            return own
    return next((data for data in candidates if suits(model, data, workspace)), None)


def _usual_model(captions: dict[str, str], candidates: list[str], workspace: Workspace) -> str:
    """Where the address names none: the one open in this tab's Explore, or the last shown from Python."""
    exploring, paths = str(st.session_state.exploring), shown.available(workspace)
    latest = sorted(paths, key=lambda name: files.stamp(paths[name]), reverse=True)  # stamps sort by time
    for name in [exploring] * (exploring != zoo.DEFAULT) + latest:
        if _without_step(name) in captions and _data_for(name, candidates, workspace):
            return name
    return zoo.DEFAULT


def _model_in_address(key: str, captions: dict[str, str], workspace: Workspace) -> str | None:
    if not (name := st.query_params.get(key)):
        return None
    name = zoo.listed_name(name, workspace)
    stamps = st.session_state.setdefault("stamps", {})  # of the models that this tab has shown
    if name in captions:
        stamps[name] = files.stamp(path) if (path := zoo.saved_in(workspace).get(name)) else None
        return name
    try:
        zoo.locate(name, workspace)
    except CnnvizError as error:
        if other := renamed(stamps.get(name), workspace):
            st.toast(kit.plain(f"“{name}” has been renamed “{other}”."))
            kit.go_to(**{key: other})
            return _model_in_address(key, captions, workspace)
        st.warning(f"{kit.error_text(error)} Please choose another.")
        return None
    # It is a checkpoint, or a model that says what is wrong with it when it is scored.
    whole = _without_step(name)
    captions.setdefault(whole, zoo.caption(whole, workspace))
    return name


def _without_step(name: str) -> str:
    return name if step_in(name) is None else name.rpartition(":")[0]


def _fair_part(names: list[str], data: str, workspace: Workspace) -> Part:
    """All the pictures are a fair test only if they are new to both models."""
    with suppress(CnnvizError):  # scoring will say why
        parts = [attached.unseen_part(name, data, workspace) for name in names]
        return min(parts, key=list(PARTS).index)
    return "test"


def _part_sizes(summary: Summary) -> dict[Part, int]:
    sizes: dict[Part, int] = dict(zip(SPLITS, summary.sizes, strict=True))
    sizes["all"] = sum(summary.sizes)
    return {part: sizes[part] for part in PARTS}


def _menu(
    label: str,
    captions: Mapping[str, str],
    chosen: str | None,
    choose: Callable[[str], None],
    placeholder: str | None = None,
) -> None:
    """With a placeholder, it can be cleared."""
    st.session_state[label] = chosen
    captions = dict(zip(captions, titles.distinct(captions.values()), strict=True))  # Streamlit goes by these
    st.selectbox(
        label,
        list(captions),
        index=None if placeholder or chosen is None else 0,
        format_func=captions.__getitem__,
        key=label,
        on_change=lambda: choose(st.session_state[label]),
        placeholder=placeholder,
    )


def _checkpoint_menu(
    label: str, name: str | None, choose: Callable[[str], None], workspace: Workspace
) -> None:
    if name and is_run(name):
        run = Record.find(name, workspace)
        steps = {f"{run.key}:{step}": f"Step {step:,}" for step in run.snapshots}
        _menu(label, {run.key: "Final"} | steps, name, choose)


def _data_caption(key: str, entry: Summary | library.Damaged) -> str:
    source = public.SOURCES.get(key)
    return (
        f"{entry.title} · get {source.size / 10**6:.0f} MB" if source and not source.is_here else entry.title
    )


def choose(menus: DeltaGenerator, workspace: Workspace) -> Choices:
    """Read the address, fill in what it leaves out, and draw the menus in `menus`."""
    captions, catalogue = classifiers(workspace), library.catalogue(workspace)
    known = st.session_state.get("exploring", zoo.DEFAULT)
    st.session_state.exploring = str((news_from("evaluate") or {}).get("exploring", known))
    newest = list(reversed(catalogue))
    model = _model_in_address("model", captions, workspace) or _usual_model(captions, newest, workspace)
    st.session_state.evaluated = model
    versus = _model_in_address("versus", captions, workspace)
    if (data := st.query_params.get("data")) not in catalogue:
        if data:
            st.warning("The data in this link is not here. It has been deleted, or is someone else's.")
        data = _data_for(model, newest, workspace)
    elif zoo.listed_name(st.query_params.get("model", model), workspace) != model and not suits(
        model, data, workspace
    ):
        data = _data_for(model, newest, workspace)  # the model that went with that data has gone
    summary = catalogue.get(data or "")
    sizes = _part_sizes(summary) if isinstance(summary, Summary) else {}
    fair = _fair_part([model, versus] if versus else [model], data, workspace) if data else "all"
    part = next((x for x in PARTS if x == st.query_params.get("part")), fair)

    def choose_model(name: str) -> None:
        its_data = _data_for(name, [data] if data else [], workspace)
        rival = versus if versus and its_data and suits(versus, its_data, workspace) else None
        kit.go_to(model=name, data=its_data, part=None, versus=rival, **PICTURES)

    def choose_versus(name: str | None) -> None:
        if name and name == model and is_run(name):  # a run beside itself: take an early checkpoint
            steps = Record.find(name, workspace).snapshots
            name += f":{steps[len(steps) // 4]}"
        kit.go_to(model=model, versus=name, row=None)

    def choose_data(key: str) -> None:
        kit.go_to(model=model, data=key, part=None, **PICTURES)

    with menus:
        _menu("Model", captions, _without_step(model), choose_model)
        _checkpoint_menu("Checkpoint", model, lambda name: kit.go_to(model=name), workspace)
        _menu("Data", {key: _data_caption(key, x) for key, x in catalogue.items()}, data, choose_data)
        if sizes:
            parts = {
                str(key): f"{PARTS[key]} · {size:,}" for key, size in sizes.items() if size or key == part
            }
            _menu("Pictures", parts, part, lambda key: kit.go_to(part=key, row=None))
        _menu("Compare with", captions, versus and _without_step(versus), choose_versus, "nothing")
        _checkpoint_menu("Its checkpoint", versus, choose_versus, workspace)
    return Choices(model, versus, data, part)
