"""What follows an upload, and what could not be used. web/evaluate/main.js sends the files themselves."""

from collections.abc import Sequence

import streamlit as st

from cnnviz.server.api.data_upload import SKIPPED_LISTED, UploadedData
from cnnviz.ui import kit
from cnnviz.ui.evaluating.choices import PICTURES
from cnnviz.ui.evaluating.scored import Scored
from cnnviz.ui.page import news_from


def receive_upload() -> None:
    """Choose the data that has just been uploaded, if any has."""
    if news := news_from("evaluate"):
        st.session_state.uploaded = news
        kit.go_to(data=news["key"], part=None, **PICTURES)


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
