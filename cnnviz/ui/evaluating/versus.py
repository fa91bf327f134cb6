"""Two models side by side: where they disagree, and both on one picture."""

from dataclasses import replace
from typing import NamedTuple

import streamlit as st
from torch import Tensor

from cnnviz.caching import Cache
from cnnviz.evaluation.comparison import Comparison
from cnnviz.evaluation.uncertainty import chance_of_gap
from cnnviz.figures import words
from cnnviz.figures.spotlight import THICK, THIN, spotlight
from cnnviz.figures.thumbnails import data_url
from cnnviz.interpret.gradcam import grad_cam_of, usual_layer
from cnnviz.network import INPUT
from cnnviz.network.geometry import footprint
from cnnviz.network.labels import labels_of
from cnnviz.server.shared_work import once
from cnnviz.ui import kit, waiting
from cnnviz.ui.evaluating import gallery
from cnnviz.ui.evaluating.scored import Scored
from cnnviz.work import Work

TOP_CLASSES = 3
SIGNIFICANT = 0.05


class Reading(NamedTuple):
    """What one model makes of one picture."""

    top: list[tuple[int, float]]  # classes and their probabilities, from its answer down
    picture: str  # with Grad-CAM for that answer, as a data URL
    note: str


_readings: Cache[Reading] = Cache(20 * 10**6)


def _read(scored: Scored, row: int) -> Work[Reading]:
    network = scored.model.network
    architecture, layer = network.architecture, usual_layer(network.architecture)
    x = scored.data.input_of(row, architecture.input)
    trace = network.trace(x)
    top = trace[architecture.scores].argsort(descending=True, stable=True)[:TOP_CLASSES].tolist()
    yield 0.5
    cam: Tensor | None = None
    if layer is None:
        note = "It has no feature maps for Grad-CAM."
    elif not (found := grad_cam_of(network, trace, top[0], layer)).isfinite().all():
        note = "Grad-CAM's gradient is infinite or not a number."
    elif not found.any():
        note = "Grad-CAM is zero everywhere."
    else:
        cam, note = found, f"Grad-CAM at {labels_of(architecture)[layer]}"
    image = spotlight(x, architecture.input, cam, footprint(architecture, layer or INPUT))
    return Reading([(each, float(trace.output[each])) for each in top], data_url(image), note)


def _reading(scored: Scored, row: int) -> Reading:
    key = (scored.model.key, scored.data.version, row)
    return _readings.get(key) or waiting.result_of(
        once(_readings, key, lambda: _read(scored, row), lambda reading: len(reading.picture)), "Grad-CAM"
    )


def in_words(both: Comparison, is_fair: bool, is_recorded: bool) -> str:
    """How many pictures each alone gets right, and whether that is more than luck. It is Markdown."""
    ours, theirs = int(both.only_first_right.sum()), int(both.only_second_right.sum())
    if not ours + theirs:
        return "They get the same pictures right."
    counts = f"A alone gets {ours:,} right, and B alone {theirs:,}."
    if not is_fair:
        return f"{counts} Only pictures that are new to both can show which is better."
    if is_recorded:
        return f"{counts} These are frames of a few recordings, so the gap may be luck, however large."
    chance = chance_of_gap(ours, theirs)
    verdict = (
        f"**{'A' if ours > theirs else 'B'} is better** on such pictures, by more than luck would explain"
        if chance < SIGNIFICANT
        else "**Neither is clearly better**: luck could explain that gap"
    )
    test = "p < 0.001" if chance < 0.001 else f"p = {chance:.2g}"
    return f"{counts} {verdict} (McNemar's test, {test})."


def _one_model(letter: str, scored: Scored, place: int) -> None:
    evaluation = scored.evaluation
    row, true = int(evaluation.rows[place]), int(evaluation.labels[place])
    with st.container(gap="xsmall", key=f"reading-{letter}"):
        st.markdown(f"**{letter}** · {kit.plain(scored.title)}")
        with st.container(key=f"working-{letter}"):
            reading = _reading(scored, row)
        st.image(reading.picture, width="stretch", alt=f"{letter}'s input. {reading.note}")
        st.caption(kit.plain(reading.note))
        for number, probability in reading.top:
            name = kit.plain(evaluation.classes[number])
            name = f":blue[**{name}**] :gray[(true)]" if number == true else name
            share = probability if 0 <= probability <= 1 else 0.0
            st.progress(share, f"{name} :gray[{kit.plain(words.probability(share))}]")
        cell = (true, int(evaluation.predictions[place]))
        kit.link("explore", f"Open {letter} in Explore", False, **scored.in_explore(row, *cell))


def _disagreements(first: Scored, second: Scored, both: Comparison, width: float) -> int:
    """A gallery of them. It returns the place of the picture that is chosen."""
    ours, theirs = first.evaluation, second.evaluation
    rows, asked = ours.rows.tolist(), kit.number_in_address("row")
    kinds = {
        "They disagree": both.disagree,
        "Only A is right": both.only_first_right,
        "Only B is right": both.only_second_right,
        "Both are wrong": ~ours.right & ~theirs.right,
    }
    kind = st.pills(
        "Which pictures",
        list(kinds),
        default="They disagree",
        format_func=lambda kind: f"{kind} · {int(kinds[kind].sum()):,}",
        required=True,
        on_change=kit.go_to,
        kwargs={"row": None},
        label_visibility="collapsed",
        wrap=True,
    )
    places = both.most_confident(kinds[kind])
    chosen = rows.index(asked) if asked in rows else int(places[0]) if len(places) else 0
    if not len(places):
        st.text("There are no such pictures.")
    columns = gallery.columns_for(ours.classes, width)
    for place in gallery.paged(places, "versus", (first.key, second.key, kind), columns, rows=2):
        a, b = int(ours.predictions[place]), int(theirs.predictions[place])
        lines = [
            gallery.picture(first.data, rows[place], ours.classes[a], theirs.classes[b]),
            gallery.line("true", ours.classes, int(ours.labels[place])),
            gallery.line("A", ours.classes, a, bool(ours.right[place])),
            gallery.line("B", theirs.classes, b, bool(theirs.right[place])),
        ]
        st.button(
            "\n\n".join(lines),
            key=f"picture-{rows[place]}",
            type="primary" if place == chosen else "secondary",
            on_click=kit.go_to,
            kwargs={"row": rows[place]},
            width="stretch",
            wrap=True,
        )
    return chosen


@st.fragment  # so that choosing a picture draws only this again
@kit.errors_shown()
def side_by_side(first: Scored, second: Scored, both: Comparison, width: float) -> None:
    first, second = replace(first, evaluation=both.first), replace(second, evaluation=both.second)
    with kit.pair():
        with st.card("Where they disagree", caption="The most confident first. Choose a picture to see why."):
            place = _disagreements(first, second, both, width)
        evaluation = first.evaluation
        name, true = (
            first.data.name_of(int(evaluation.rows[place])),
            evaluation.classes[evaluation.labels[place]],
        )
        with st.card("Both on one picture", caption=kit.plain(f"{name} is “{true}”.")):
            with kit.columns(2):
                _one_model("A", first, place)
                _one_model("B", second, place)
            st.caption(
                "Each picture is that model's own input, lit where its maps speak for its answer. "
                f"The lines are at {THIN:.0%} and {THICK:.0%} of the peak."
            )
