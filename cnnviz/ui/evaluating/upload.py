"""What follows an upload. The files themselves are sent by web/evaluate/main.js."""

import streamlit as st

from cnnviz.server.api.data_upload import UploadedData
from cnnviz.ui import kit
from cnnviz.ui.evaluating.choices import PICTURES
from cnnviz.ui.page import news_from


def receive() -> None:
    """Choose the data that has just been uploaded, if any has."""
    if news := news_from("evaluate"):
        st.session_state.uploaded = news
        kit.go_to(data=news["key"], part=None, **PICTURES)


def show_skipped(data: str) -> None:
    uploaded: UploadedData | None = st.session_state.get("uploaded")
    if uploaded and uploaded["key"] == data and (count := uploaded["count"]):
        with st.expander(f"{count:,} could not be used, and {'is' if count == 1 else 'are'} not counted"):
            lines = [f"{path}: {reason}" for path, reason in uploaded["skipped"]]
            more = [f"And {count - len(lines):,} more."] if count > len(lines) else []
            st.container(height="content" if count < 12 else 240, border=False).text("\n".join(lines + more))
