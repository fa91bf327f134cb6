"""The app: its pages, and the server routes that they talk to. Start it with `cnnviz`."""

import streamlit as st
from starlette.middleware import Middleware

from cnnviz.lessons import COURSE
from cnnviz.server.access.guard import Guard
from cnnviz.server.access.rules import access
from cnnviz.server.launch import lifespan
from cnnviz.server.routes import mount
from cnnviz.ui.old_browsers import OldBrowsers
from cnnviz.ui.page import WEB, frame


def main() -> None:
    frame()
    lessons = [
        st.Page("pages/lessons.py", title=f"{number} · {lesson.title}", url_path=path)
        for number, (path, lesson) in enumerate(COURSE.items(), 1)
    ]
    pages = {
        "": [
            st.Page("pages/explore.py", title="Explore", default=True),
            st.Page("pages/build.py", title="Build"),
            st.Page("pages/train.py", title="Train"),
            st.Page("pages/models.py", title="Models"),
            st.Page("pages/architectures.py", title="Famous networks"),
            st.Page("pages/guide.py", title="Guide"),
            *[st.Page("pages/class.py", title="Class", url_path="class")] * access().classroom,
        ],
        "Lessons": [st.Page("pages/lessons.py", title="All lessons", url_path="lessons"), *lessons],
    }
    st.navigation(pages, position="top").run()


# Given a function, Streamlit runs it for every link, and does not serve pages/ by itself.
app = st.App(
    main, routes=[mount(WEB)], middleware=[Middleware(Guard), Middleware(OldBrowsers)], lifespan=lifespan
)
