"""The Models page's questions. Nothing is replaced or deleted without one."""

from collections.abc import Callable

import streamlit as st

from cnnviz import zoo
from cnnviz.errors import CnnvizError, Question
from cnnviz.storage.workspace import OWNER
from cnnviz.ui import kit
from cnnviz.ui.model_cards import Card
from cnnviz.zoo import saved


def _confirm(label: str, change: Callable[[bool], object], button: Callable[..., bool] = st.button) -> bool:
    """A dialog's buttons. `change` is told whether it may overwrite. True if another model is in its way."""
    with st.container(horizontal=True, horizontal_alignment="right", key="answers"):
        confirmed = button(label, type="primary")  # first, since Enter presses a form's first button
        if button("Cancel"):
            st.rerun()
    overwrite = st.session_state.get("overwrite", False)
    if confirmed or overwrite:
        with kit.errors_shown():
            try:
                change(overwrite)
            except Question as question:
                st.warning(kit.error_text(question))
                return True
            st.rerun()  # which closes the dialog
    return False


def _offer_to_replace() -> None:
    st.container(horizontal_alignment="right").button("Replace", key="overwrite")


def _check_lecturer() -> None:
    if kit.workspace() != OWNER:
        raise CnnvizError("Only the lecturer can change what the class is offered.")


@st.dialog("Rename", on_dismiss="rerun")
def rename(card: Card) -> None:
    with st.form("rename", border=False):
        st.text(f"Rename “{card.name}” to")
        name = st.text_input(
            "New name", card.name.removesuffix(zoo.SUFFIX), 200, label_visibility="collapsed"
        )

        def change(overwrite: bool) -> None:
            saved.rename(card.name, name, kit.workspace(), overwrite)

        is_taken = _confirm("Rename", change, st.form_submit_button)
    if is_taken:
        _offer_to_replace()


@st.dialog("Delete", on_dismiss="rerun")
def delete(card: Card) -> None:
    folder = " It is a folder, and all that is in it goes too." if card.is_folder else ""
    after = "It can be downloaded again." if card.name in zoo.PUBLISHED else "This cannot be undone."
    st.text(f"Delete “{card.name}”?{folder} {after}")
    _confirm("Delete", lambda _: saved.delete(card.name, kit.workspace()))


@st.dialog("Offer to the class", on_dismiss="rerun")
def offer(card: Card) -> None:
    def change(overwrite: bool) -> None:
        _check_lecturer()
        saved.offer(zoo.locate(card.name, OWNER), overwrite)

    st.text(f"Offer “{card.name}”? Everyone can then open a copy of it, and nobody can change that.")
    if _confirm("Offer", change):
        _offer_to_replace()


@st.dialog("Withdraw", on_dismiss="rerun")
def withdraw(card: Card) -> None:
    def change(overwrite: bool) -> None:
        _check_lecturer()
        saved.withdraw(card.name)

    st.text(f"Withdraw “{card.name}”? The class's copy is deleted.")
    _confirm("Withdraw", change)
