"""Training runs side by side. The address says which, and the Train page links here."""

import math

import streamlit as st

from cnnviz.figures import words
from cnnviz.figures.curves import Curve, accuracy_curves, loss_curves
from cnnviz.network.labels import labels_of
from cnnviz.training import Settings
from cnnviz.training.differences import layers_side_by_side
from cnnviz.ui import kit
from cnnviz.ui.ended_runs import MOST_COMPARED, EndedRun, ended_runs

STATUS_COLOURS = {"finished": "green", "stopped": "orange"}  # any other is red
SAMPLED = "On a fixed sample of the validation pictures"
HARDER_DIGITS = " MNIST's validation digits are of its messier kind, so they score below its test digits."
COLUMN_WIDTH = 85  # the least that a table's column can be read in
screen, workspace = kit.start(), kit.workspace()


def choose(runs: dict[str, EndedRun]) -> list[EndedRun]:
    asked = set(st.query_params.get_all("runs")) - {""} if "runs" in st.query_params else set(list(runs)[-2:])
    chosen = [run for run in runs if run in asked]
    st.pills(
        "Runs",
        list(runs),
        selection_mode="multi",
        format_func=lambda run: runs[run].title,
        key="runs",
        on_change=kit.in_address("runs", chosen),
        label_visibility="collapsed",
    )
    if gone := len(asked) - len(chosen):
        which = "A run in this link is" if gone == 1 else f"{gone} runs in this link are"
        st.warning(f"{which} not here. A run must be your own, whole, and no longer under way.")
    if len(chosen) > MOST_COMPARED:
        st.warning(f"Up to {MOST_COMPARED} runs can be compared. These are the newest {MOST_COMPARED}.")
    return [runs[run] for run in chosen[-MOST_COMPARED:]]


def charts(runs: list[EndedRun]) -> None:
    def curves(measure: str) -> list[Curve]:
        return [
            Curve(
                run.heading.number,
                run.title,
                run.status,
                [x["step"] for x in run.points],
                [x[measure] for x in run.points],
            )
            for run in runs
        ]

    classes = max(len(run.heading.data.classes) for run in runs)
    with st.grid(2, min_column_width=round(420 * screen.scale)):
        with st.card("Validation loss", caption=SAMPLED):
            kit.chart(
                loss_curves(curves("validation_loss"), classes, screen.theme), "Validation loss by step"
            )
        with st.card("Validation accuracy", caption=SAMPLED):
            kit.chart(
                accuracy_curves(curves("validation_accuracy"), screen.theme), "Validation accuracy by step"
            )


def side_by_side(columns: dict[str, list[str]], description: str, what: list[str] | None = None) -> None:
    """A column for each run, in several tables if the screen is too narrow for one."""
    titles, first = list(columns), {"What": what} if what else {}
    room = max(screen.width // COLUMN_WIDTH - 1, 2)
    tables = math.ceil(len(titles) / room)
    for number in range(tables):
        some = titles[number * len(titles) // tables : (number + 1) * len(titles) // tables]
        st.table(first | {title: columns[title] for title in some}, border="horizontal", alt=description)


def outcome(run: EndedRun) -> dict[str, str]:
    ending = f":{STATUS_COLOURS.get(run.status, 'red')}-badge[{run.status.capitalize()}]"
    if run.points and run.status != "finished":
        ending += f" at step {run.points[-1]['step']:,} of {run.points[-1]['steps']:,}"
    return {
        "How it ended": ending,
        "Validation accuracy": f"**{run.result['validation']['accuracy']:.2%}**" if run.result else "",
        "Test accuracy": f"{run.result['test']['accuracy']:.2%}" if run.result else "",
        "Time": words.duration(run.result["seconds"]) if run.result else "",
    }


def choices(run: EndedRun) -> dict[str, str]:
    heading = run.heading
    facts = {
        "Data": heading.data.title,
        "Network": heading.network,
        "Weights": f"{heading.parameters:,}",
        "Frozen": f"up to {heading.plan.freeze}" if heading.plan.freeze else "none",
        "Pictures used": f"{heading.examples:,}",
        "Pictures mixed in": "yes" if heading.plan.extra else "no",
    }
    for key, value in heading.settings:
        facts[Settings.model_fields[key].title or key] = str(value).removesuffix(".0")
    return {name: kit.plain(value) for name, value in facts.items()}


def differences(runs: list[EndedRun]) -> None:
    outcomes, chosen = [outcome(run) for run in runs], [choices(run) for run in runs]
    differing = [name for name in chosen[0] if len({each[name] for each in chosen}) > 1]
    table = {}
    for run, own_outcome, own_choices in zip(runs, outcomes, chosen, strict=True):
        table[run.title] = [*own_outcome.values(), *(own_choices[name] for name in differing)]
    with st.card("What differs", key="differences"):
        side_by_side(table, "The runs' results, and the choices that differ", [*outcomes[0], *differing])
        for run in runs:
            if run.message and run.status not in STATUS_COLOURS:
                st.caption(f"**{run.title}.** {kit.plain(run.message)}")
        st.caption(
            "These accuracies are of the weights that each run kept, on all the validation or test pictures. "
            "A curve uses a sample, so its last point can differ. "
            "Choose between runs by validation. "
            "Chosen by its test accuracy, the best would look better than it is."
            + (HARDER_DIGITS if any(run.heading.data.name == "mnist" for run in runs) else "")
        )


def layers(runs: list[EndedRun]) -> None:
    networks = {run.title: architecture for run in runs if (architecture := run.architecture)}
    if len(networks) < 2:
        return
    rows = layers_side_by_side(list(networks.values()))
    with st.card("Their layers", key="layers"):
        if all(len(set(row)) == 1 for row in rows):
            st.text("They have the same layers.")
            return
        table: dict[str, list[str]] = {title: [] for title in networks}
        labels = {title: iter(labels_of(each).values()) for title, each in networks.items()}
        for row in rows:
            style = ":gray[{}]" if len(set(row)) == 1 else "**{}**"
            for title, layer in zip(networks, row, strict=True):
                words = layer and "".join([next(labels[title]), *layer.partition(":")[1:]])
                table[title].append(style.format(kit.plain(words)) if words else "–")
        side_by_side(table, "The runs' layers")
        st.caption(
            "Layers that differ are in bold. A setting that is not listed has its usual value. "
            "“From 3 back” is the third layer above, not counting dashes."
        )


with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Compare runs", anchor=False)
    kit.link("train", "Back to Train")

available = ended_runs(workspace)
if compared := choose(available):
    charts(compared)
    differences(compared)
    layers(compared)
if len(available) < 2:
    st.info("Train two or more networks, and they can be seen side by side here.")
elif len(compared) < 2:
    st.info("Choose two or more runs to see them side by side.")
kit.rerun_on_change(lambda: list(ended_runs(kit.workspace())), list(available))
