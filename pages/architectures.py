"""The famous networks, layer by layer: one, or two side by side. The address says which."""

import plotly.graph_objects as go
import streamlit as st

from cnnviz import zoo
from cnnviz.building.costs import Sum, costs
from cnnviz.building.design import is_editable
from cnnviz.figures import words
from cnnviz.figures.charts import weights_and_work
from cnnviz.figures.volumes import drawn_layers, volumes
from cnnviz.network import INPUT
from cnnviz.network.labels import labels_of
from cnnviz.ui import kit
from cnnviz.zoo import FAMOUS

CARD_PADDING = 30
HEADINGS = ("Output", "Weights + biases", "Multiply-adds", "Receptive field")
screen = kit.start()
# The figures are the same for everyone with such a screen, and scripts share a core with everyone's pen.
shared = st.cache_resource(max_entries=64, show_spinner=False, hash_funcs={kit.Screen: repr})


def title_of(name: str) -> str:
    return FAMOUS[name].title


def choose_networks() -> list[str]:
    network, against = st.query_params.get("network"), st.query_params.get("against")
    network = network if network in FAMOUS else next(iter(FAMOUS))
    others = [name for name in FAMOUS if name != network]
    against = against if against in others else None
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Famous networks", anchor=False, width="content")
        st.pills(
            "Network",
            list(FAMOUS),
            format_func=title_of,
            required=True,
            key="network",
            on_change=kit.in_address("network", network),
            label_visibility="collapsed",
            wrap=True,
        )
        st.space("stretch")
        beside = st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall")
        beside.caption("Compare with", width="content")
        beside.selectbox(
            "Compare with",
            others,
            index=None,
            format_func=title_of,
            key="against",
            on_change=kit.in_address("against", against),
            placeholder="nothing",
            label_visibility="collapsed",
            filter_mode=None,
            width=round(210 * screen.scale),
        )
    return [network, against] if against else [network]


@shared
def volumes_figure(name: str, beside: list[str], screen: kit.Screen) -> go.Figure:
    others = [FAMOUS[other].architecture for other in beside]
    figure = volumes(FAMOUS[name].architecture, others, screen.width - CARD_PADDING, screen.theme)
    return kit.fitted(figure, screen)


@shared
def shares_figure(name: str, width: float, screen: kit.Screen) -> go.Figure:
    return kit.fitted(weights_and_work(FAMOUS[name].architecture, width - CARD_PADDING, screen.theme), screen)


@st.fragment  # so that a click draws only this again
def clickable_volumes(name: str, beside: list[str]) -> None:
    figure = volumes_figure(name, beside, screen)
    place = kit.clicked_point(figure, f"The output of each layer of {title_of(name)}")
    if place is not None:
        layer = list(drawn_layers(FAMOUS[name].architecture))[place]
        with st.container(key=f"clicked-{name}"):
            st.table([layer_rows(name)[layer]], border="horizontal", alt=f"The arithmetic of {layer}")


def portrait(name: str, beside: list[str]) -> None:
    famous = FAMOUS[name]
    card = st.card(famous.title, caption=famous.origin)
    with card:
        st.text(famous.story)
        with st.container(horizontal=True) if screen.is_phone else card.header_extras:
            if editable := is_editable(famous.architecture):
                kit.link("build", "Edit its layers", model=name)
            if zoo.is_to_download(name):
                label = f"Explore it · {zoo.PUBLISHED[name].megabytes} MB to download"
                kit.link("explore", label, primary=True, model=name)
            elif name in zoo.RESERVED:
                kit.link("explore", "Explore it", primary=True, model=name)
            elif not editable:
                st.caption("Its weights were never published in this form.", width="content")
        clickable_volumes(name, beside)


def totals(name: str, width: float) -> None:
    architecture = FAMOUS[name].architecture
    parameters, work = architecture.parameters, architecture.multiply_adds
    # Once the maps have become one vector, every layer that multiplies is dense.
    dense = [x for x in architecture.layers if len(architecture.shapes[x.name]) == 1]
    dense = [x for x in dense if architecture.multiply_adds_in(x)]
    held = words.share(sum(map(architecture.parameters_in, dense)) / parameters)
    done = words.share(sum(map(architecture.multiply_adds_in, dense)) / work)
    layers = "layer" if len(dense) == 1 else "layers"
    with st.card(f"What {title_of(name)} costs"):
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.metric(f"Parameters, {words.file_size(4 * parameters)}", f"{parameters:,}", width="content")
            st.metric("Multiply-adds a picture", f"{work:,}", width="content")
            st.text(f"{held} of its parameters and {done} of its work are in the dense {layers} at its end.")
        figure = shares_figure(name, width, screen)
        kit.fitted_chart(figure, f"Each layer's share of the weights and the work in {title_of(name)}")


def cell(cost: Sum) -> str:
    """The result, and then its arithmetic. A layer that changes nothing has none, and is greyed."""
    result, arithmetic = cost
    if not arithmetic:
        return "" if result == "0" else f":gray[{result}]"
    return f"**{result}** :gray[{arithmetic if '=' in arithmetic else f'= {arithmetic}'}]"


def in_lines(row: dict[str, str]) -> str:
    lines = [f":gray[{heading}:] {row[heading]}" for heading in HEADINGS if row[heading]]
    return "  \n".join([row["Layer"], *lines])


@shared
def layer_rows(name: str) -> dict[str, dict[str, str]]:
    architecture = FAMOUS[name].architecture
    found, labels, before = costs(architecture), labels_of(architecture), INPUT
    first = {"Output": f"**{words.size(architecture.input.shape)}**"}
    rows = {INPUT: {"Layer": f"**{labels[INPUT]}**", **dict.fromkeys(HEADINGS, ""), **first}}
    for layer in architecture.layers:
        source = "" if layer.inputs == (before,) else f", from {' and '.join(layer.inputs)}"
        cells = dict(zip(HEADINGS, map(cell, found[layer.name]), strict=True))
        rows[layer.name] = {"Layer": f"**{labels[layer.name]}** :gray[{layer.name}{source}]", **cells}
        before = layer.name
    return rows


def layer_table(name: str) -> None:
    table = list(layer_rows(name).values())
    with st.card(f"{title_of(name)}, layer by layer", height="content"):
        if screen.is_phone:  # there is no room for columns
            table = [{"Layer": in_lines(row)} for row in table]
        st.table(
            table, border="horizontal", hide_header=screen.is_phone, alt=f"The layers of {title_of(name)}"
        )


shown = choose_networks()
for name in shown:
    portrait(name, beside=shown)
st.caption(
    "Maps' heights and widths are to one scale. Their depth, and a vector's height, go with the square root "
    "of the count. Teal layers learn."
    + (
        ""
        if screen.is_phone
        else " Point at a layer for its costs, click for their arithmetic, or drag to zoom."
    )
)
columns = len(shown) if screen.width > 1000 else 1
with st.grid(columns):
    for name in shown:
        totals(name, screen.width / columns)
    for name in shown:
        layer_table(name)
