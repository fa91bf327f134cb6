"""A model whose classes have only numbers can take a data set's names, in the order that its answers show."""

import math
from typing import NamedTuple

import streamlit as st
import torch
from scipy.optimize import linear_sum_assignment
from scipy.stats import binom

from cnnviz.caching import Cache
from cnnviz.datasets.kept import Kept
from cnnviz.errors import CnnvizError
from cnnviz.interpret.data import affordable, passes_over, sample
from cnnviz.network import Network
from cnnviz.server import models
from cnnviz.server.messages import Subject
from cnnviz.server.shared_work import once
from cnnviz.storage.workspace import Workspace
from cnnviz.ui import kit, waiting
from cnnviz.work import Work
from cnnviz.zoo import attached, saved

MULTIPLICATIONS, MOST_PICTURES = 2e11, 1000
LUCK = 0.01
MOST_LISTED = 6


class Order(NamedTuple):
    names: list[str]  # for each of the model's outputs
    right: int
    tried: int
    is_convincing: bool


_orders: Cache[Order] = Cache(100, idle=3600)


def likeliest_order(network: Network, data: Kept) -> Work[Order]:
    """The one that makes the most answers right. The data has as many classes as the network."""
    classes, scores = len(data.classes), network.architecture.scores
    table = torch.zeros(classes, classes, dtype=torch.long)  # a row for each answer
    some = sample(data, affordable(network, MULTIPLICATIONS, MOST_PICTURES))
    for done, outputs, labels in passes_over(network, some):
        table.index_put_((outputs[scores].argmax(1).cpu(), labels.cpu()), torch.tensor(1), accumulate=True)
        yield done
    answers, labels = linear_sum_assignment(table, maximize=True)
    right, count = int(table[answers, labels].sum()), int(table.sum())
    # One of the n! orders is bound to fit a few pictures, and one answer for all fits the commonest class.
    luck = binom.logsf(right - 1, count, int(table.sum(0).max()) / count) + math.lgamma(classes + 1)
    return Order([data.classes[label] for label in labels], right, count, bool(luck < math.log(LUCK)))


def _accept(model: str, stamp: str, key: str, names: list[str]) -> None:
    workspace = kit.workspace()
    try:
        models.get(Subject(model=model, stamp=stamp), workspace)  # it may have been replaced meanwhile
        saved.name_classes(model, names, workspace)
        if attached.data_of(model, workspace) is None:
            attached.attach(model, key, workspace)
    except CnnvizError as error:
        st.toast(kit.error_text(error), duration="long")


def offer(name: str, key: str, data: Kept, workspace: Workspace) -> None:
    model = models.get(Subject(model=name), workspace)
    work = once(_orders, (model.key, data.version), lambda: likeliest_order(model.network, data), lambda _: 1)
    order = waiting.result_of(work, "Finding the order of its classes")
    score = f"{order.right:,} of {order.tried:,} pictures ({order.right / order.tried:.1%})"
    evidence = (
        f"Its answers support one order of this data's names, which makes {score} right."
        if order.is_convincing
        else f"Its answers do not show which is which: the best order makes only {score} right."
    )
    st.info(f"**The classes of “{kit.plain(name)}” have only numbers.** {evidence}")
    with st.container(horizontal=True, vertical_alignment="center"):
        if order.is_convincing:
            listed = ", ".join(order.names[:MOST_LISTED]) + "…" * (len(order.names) > MOST_LISTED)
            arguments = (name, model.key[2], key, order.names)
            st.button(f"Read them as {kit.plain(listed)}", type="primary", on_click=_accept, args=arguments)
        kit.link("models", "Name them yourself on the Models page")
