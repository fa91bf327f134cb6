"""The Train page: starting runs, and reading their records."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import Field, NonNegativeInt, TypeAdapter

from cnnviz import zoo
from cnnviz.building.presets import PRESETS
from cnnviz.datasets import data_file, public
from cnnviz.datasets.dataset import Summary, as_input
from cnnviz.errors import CnnvizError
from cnnviz.figures.preview import Preview, preview
from cnnviz.figures.thumbnails import thumbnail
from cnnviz.network import Network, model_file
from cnnviz.network.explanation import Shape
from cnnviz.network.labels import labels_of
from cnnviz.server.access.limits import size_limits
from cnnviz.server.handlers import Handler, json_handler
from cnnviz.server.messages import Message, Name
from cnnviz.server.pictures import NamedPicture
from cnnviz.server.queueing.admission import CROWDED_OUT
from cnnviz.server.queueing.describing import job_for_run
from cnnviz.server.queueing.line import NEVER_BEGAN
from cnnviz.server.queueing.tasks import Delay, JobState
from cnnviz.server.scheduler import BY_LECTURER, OUT_OF_TIME, SCHEDULER
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.training import Settings, defaults, inputs
from cnnviz.training.damage import damaged_files, sound_weights
from cnnviz.training.freezing import places_to_freeze, weights_to_learn
from cnnviz.training.plan import Outline, Plan
from cnnviz.training.record import STOPPED_EARLY, Gallery, Heading, Record
from cnnviz.training.result import Ending, LoggedPoint, Mistakes, Result
from cnnviz.training.run import LastLayer

PICTURED_WEIGHTS = 2_000_000
_POINTS = TypeAdapter(list[LoggedPoint])


class OneRun(Message):
    run: Name


class Order(OneRun):
    order: Literal["pause", "resume", "stop"]


class Snapshot(OneRun):
    step: NonNegativeInt
    sample: NonNegativeInt = 0


class Pictures(OneRun):
    gallery: Gallery
    indices: Annotated[list[NonNegativeInt], Field(max_length=100)] | None = None


class SettingField(TypedDict):
    """A setting's entry in its JSON schema."""

    title: str
    description: str
    type: str
    enum: NotRequired[list[str]]


class PlanPreview(TypedDict):
    network: str
    input: Shape
    parameters: int
    examples: int
    steps: int
    settings: Settings
    freezable: list[tuple[str, str]]  # each layer to freeze up to, and its caption
    frozenUpTo: str  # the last layer that stays as it is, or "" for none
    lastLayer: LastLayer
    learnt: int  # weights
    passes: int  # roughly its work, counted in pictures that go forward through the whole network


class StartedRun(TypedDict):
    run: str


class RunState(TypedDict):
    key: str
    number: int | None
    heading: Heading | None  # None if its file is damaged
    status: JobState | Ending | Literal["failed", "interrupted", "damaged"]
    place: NotRequired[int | None]  # in the queue, until it begins
    delay: NotRequired[Delay | None]
    shared: bool  # an identical run did the computing
    message: NotRequired[str | None]
    result: NotRequired[Result]  # once it has been tested


class RunDetails(RunState):
    features: float | None  # the share that has been made, before any point
    points: list[LoggedPoint]
    labels: list[tuple[str, str]]  # each layer's name and label, in order
    snapshots: list[int]
    mistakes: Mistakes | None  # if it has a result
    rescue: str | None  # the key of a damaged run's latest weights that are whole


class SnapshotPreview(Preview):
    step: int


def form(asked: Message, workspace: Workspace) -> dict[str, SettingField]:
    SCHEDULER.expect_a_run()
    return dict(Settings.model_json_schema()["properties"])


def _find_inputs(plan: Plan, workspace: Workspace) -> inputs.Inputs:
    """With no starting model, if that is published weights which are not here yet."""
    start = zoo.locate(plan.start, workspace) if plan.start and not zoo.is_to_download(plan.start) else None
    return inputs.find(plan, start, workspace)


def _outline(plan: Plan, found: inputs.Inputs, workspace: Workspace) -> Outline:
    """A visitor does not train what they could not then open."""
    unfetched = zoo.FAMOUS[plan.start].architecture if plan.start and not found.start else None
    decided = found.outline(plan, unfetched)
    size_limits(workspace).check(decided.architecture)
    return decided


def _network_in_words(plan: Plan, data: Summary, decided: Outline, workspace: Workspace) -> str:
    if plan.start:
        famous = zoo.FAMOUS[plan.start].title if plan.start in zoo.PUBLISHED else None
        name = famous or zoo.caption(zoo.listed_name(plan.start, workspace), workspace)
        return f"{name}, {'new last layer' if decided.last_layer == 'only' else 'fine-tuned'}"
    design = plan.design or defaults.design_for(data)
    return next((preset.title for preset in PRESETS.values() if preset.design == design), "Your design")


def preview_plan(plan: Plan, workspace: Workspace) -> PlanPreview:
    """What the plan comes to, with every default filled in."""
    found = _find_inputs(plan, workspace)
    decided = _outline(plan, found, workspace)
    architecture, data = decided.architecture, found.summary
    labels = labels_of(architecture)
    return {
        "network": _network_in_words(plan, data, decided, workspace),
        "input": architecture.input.shape,
        "parameters": architecture.parameters,
        "examples": decided.examples,
        "steps": decided.steps,
        "settings": decided.settings,
        "freezable": [(until, labels[layer]) for until, layer in places_to_freeze(architecture)],
        "frozenUpTo": decided.frozen_up_to,
        "lastLayer": decided.last_layer,
        "learnt": weights_to_learn(architecture, decided.frozen),
        "passes": decided.passes(data),
    }


def train(plan: Plan, workspace: Workspace) -> StartedRun:
    SCHEDULER.check_room(workspace)
    with Record.preparing(workspace) as prepared:
        found = _find_inputs(plan, workspace)
        kept = found.kept_in(prepared, workspace)
        data, decided = kept.summary, _outline(plan, kept, workspace)
        if data.name and not public.SOURCES[data.name].is_here:
            raise CnnvizError(f"Download {data.title} first.")
        if plan.start and not kept.start:
            raise CnnvizError(f"Download {zoo.FAMOUS[plan.start].title}'s weights first.")
        network = _network_in_words(plan, data, decided, workspace)
        job = job_for_run(plan, decided, network, found, kept, workspace)
        record = prepared.publish(
            workspace,
            plan=plan.model_copy(update={"freeze": decided.frozen_up_to}) if plan.start else plan,
            data=data,
            data_key=inputs.data_key(plan, workspace),
            last_layer=decided.last_layer,
            network=network,
            parameters=decided.architecture.parameters,
            examples=decided.examples,
            settings=decided.settings,
        )
    SCHEDULER.submit(job(record.folder))
    return {"run": record.key}


def state_of(record: Record) -> RunState:
    # The scheduler is asked first: a job that has left it has already written its result.
    job = None if record.result_file.exists() else SCHEDULER.status(record.folder)
    heading = record.heading
    state: RunState = {
        "key": record.key,
        "number": record.number,
        "heading": heading,
        "status": "interrupted",
        "shared": record.shared_file.exists(),
    }
    if job and job["status"] != "failed" and heading and not record.result_file.exists():
        return state | {"status": job["status"], "place": job["place"], "delay": job["delay"]}
    if damaged := damaged_files(record):
        more = f" and {len(damaged) - 1} more of its files are" if damaged[1:] else " is"
        return state | {"status": "damaged", "message": f"This run's {damaged[0]}{more} damaged or missing."}
    if written := record.result:
        result = Result.model_validate(written)
        return state | {"status": result.status, "message": result.message, "result": result}
    if job:
        message = job.get("message")
        stopped = message in (NEVER_BEGAN, STOPPED_EARLY, BY_LECTURER, OUT_OF_TIME, CROWDED_OUT)
        return state | {"status": "stopped" if stopped else job["status"], "message": message}
    when = "during this run" if record.points_file.exists() else "before this run began"
    return state | {"message": f"The server stopped {when}."}


def runs(asked: Message, workspace: Workspace) -> list[RunState]:
    return sorted(map(state_of, Record.all(workspace)), key=lambda state: -(state["number"] or 0))


@lru_cache(maxsize=64)
def _labels_in(snapshot: Path) -> dict[str, str]:
    """A run's layers never change, and its page asks twice a second."""
    return labels_of(model_file.read_header(snapshot).architecture)


def run(asked: OneRun, workspace: Workspace) -> RunDetails:
    record = Record.find(asked.run, workspace)
    state = state_of(record)
    if state["status"] == "damaged":
        rescue = sound_weights(record, damaged_files(record))
        return {
            **state,
            "features": None,
            "points": [],
            "labels": [],
            "snapshots": [],
            "mistakes": None,
            "rescue": rescue,
        }
    points = []
    with suppress(OSError, ValueError):  # spoilt while the run is under way, which is reported at its end
        points = _POINTS.validate_python(record.points)
    labels: dict[str, str] = {}
    with suppress(CnnvizError, IndexError):  # likewise, or it has no snapshot yet
        labels = _labels_in(record.snapshot_file(record.snapshots[0]))
    mistakes = Mistakes.model_validate(record.result) if "result" in state else None
    return {
        **state,
        "features": record.features_made,
        "points": points,
        "labels": list(labels.items()),
        "snapshots": record.snapshots,
        "mistakes": mistakes,
        "rescue": None,
    }


def order(asked: Order, workspace: Workspace) -> None:
    SCHEDULER.order(Record.find(asked.run, workspace).folder, asked.order)


def delete(asked: OneRun, workspace: Workspace) -> None:
    record = Record.find(asked.run, workspace)
    if not record.result_file.exists() and SCHEDULER.is_busy_with(record.folder):
        if record.heading:
            raise CnnvizError("Stop the run before you delete it.")
        SCHEDULER.order(record.folder, "stop")  # the page has no Stop button for a damaged run
        raise CnnvizError(
            "The run was still under way, and has been told to stop. Delete it again in a moment."
        )
    files.remove(record.folder)


def snapshot(asked: Snapshot, workspace: Workspace) -> SnapshotPreview:
    """A snapshot's filters, and what it makes of one of the run's sample pictures."""
    network = Network.read(zoo.locate(f"{asked.run}:{asked.step}", workspace))
    samples = data_file.read(Record.find(asked.run, workspace).gallery_file("samples")).examples
    x = as_input(samples.images[asked.sample % len(samples)][None], network.architecture.input)[0]
    return {**preview(network, x), "step": asked.step}


def untrained_snapshot(plan: Plan, workspace: Workspace) -> SnapshotPreview | None:
    """The same for a plan, before there is a run."""
    if plan.start:
        return None
    found = _find_inputs(plan, workspace)
    decided, source = found.outline(plan), public.SOURCES.get(found.summary.name or "")
    if decided.architecture.parameters > PICTURED_WEIGHTS or (source and not source.is_here):
        return None
    x = as_input(found.dataset().examples.images[:1], decided.architecture.input)[0]
    return {**preview(Network.untrained(decided.architecture, decided.settings.seed), x), "step": 0}


def pictures(asked: Pictures, workspace: Workspace) -> list[NamedPicture]:
    record = Record.find(asked.run, workspace)
    kept = data_file.read(record.gallery_file(asked.gallery))
    every = range(len(kept.examples))
    return [
        {
            "id": f"{record.key}/{asked.gallery}/{index}",
            "name": kept.classes[kept.examples.labels[index]],
            "preview": thumbnail(kept.examples.images[index], kept.preparation),
        }
        for index in (every[:100] if asked.indices is None else filter(every.__contains__, asked.indices))
    ]


HANDLERS: dict[str, Handler] = {
    "settings-form": json_handler(Message, form),
    "preview-plan": json_handler(Plan, preview_plan),
    "train": json_handler(Plan, train),
    "runs": json_handler(Message, runs),
    "run": json_handler(OneRun, run),
    "order": json_handler(Order, order),
    "delete-run": json_handler(OneRun, delete),
    "snapshot": json_handler(Snapshot, snapshot),
    "untrained-snapshot": json_handler(Plan, untrained_snapshot),
    "run-pictures": json_handler(Pictures, pictures),
}
