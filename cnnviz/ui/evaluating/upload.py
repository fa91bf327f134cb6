"""What follows an upload, and what could not be used. web/evaluate/main.js sends the files themselves."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from cnnviz.errors import CnnvizError
from cnnviz.server.api.data_upload import SKIPPED_LISTED, UploadedData
from cnnviz.storage.workspace import Workspace
from cnnviz.ui import kit
from cnnviz.ui.evaluating.choices import PICTURES
from cnnviz.ui.evaluating.scored import Scored
from cnnviz.ui.page import news_from
from cnnviz.zoo import attached, saved


def receive_upload(workspace: Workspace) -> None:
    """Choose the data that has just been uploaded, if any has."""
    if not (uploaded := (news_from("evaluate") or {}).get("uploaded")):
        return
    st.session_state.uploaded = uploaded
    kit.go_to(data=uploaded["key"], part=None, **PICTURES)
    model = st.session_state.get("evaluated", "")
    with suppress(CnnvizError):  # the page will say why they do not go together
        if saved.is_own(model, workspace) and attached.data_of(model, workspace) is None:
            attached.attach(model, uploaded["key"], workspace)
            st.toast(
                f"This data is now attached to “{kit.plain(model)}”, so Explore uses it.", duration="long"
            )


def _listed(skipped: Sequence[tuple[str, str]], count: int, why: str) -> None:
    if count:
        with st.expander(
            f"{count:,} {why}, and {'is' if count == 1 else 'are'} not counted", icon=":material/warning:"
        ):
            lines = [f"{name}: {reason}" for name, reason in skipped[:SKIPPED_LISTED]]
            more = [f"And {count - len(lines):,} more."] if count > len(lines) else []
            st.container(height="content" if count < 12 else 240, border=False).text("\n".join(lines + more))


def show_skipped(*every: Scored) -> None:
    with st.container(key="skipped"):
        uploaded: UploadedData | None = st.session_state.get("uploaded")
        if uploaded and uploaded["key"] == every[0].data_key:
            _listed(uploaded["skipped"], uploaded["count"], "could not be used")
        for scored in every:
            skipped = scored.evaluation.skipped
            _listed(skipped, len(skipped), f"could not be given to {kit.plain(scored.title)}")
