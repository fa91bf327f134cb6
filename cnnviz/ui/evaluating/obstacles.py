"""What can stand between a choice and its score. Each is said, with a way past it."""

import streamlit as st

from cnnviz import zoo
from cnnviz.datasets import library, public
from cnnviz.datasets.kept import Kept, open_kept
from cnnviz.errors import CnnvizError
from cnnviz.evaluation.matching import is_unnamed
from cnnviz.server.api.data import Data, download
from cnnviz.server.api.models import download_weights
from cnnviz.server.messages import Subject
from cnnviz.storage.workspace import Workspace
from cnnviz.ui import kit, waiting
from cnnviz.ui.evaluating import feeding, naming
from cnnviz.ui.evaluating.choices import Choices, classifiers, suits
from cnnviz.zoo import attached, saved
from cnnviz.zoo.finding import header_of

MOST_LISTED = 8


def _is_agreed(title: str, size: int) -> bool:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.text(f"{title} must be downloaded to the server first. It is kept for next time.")
        return st.button(f"Download {size / 10**6:.0f} MB", type="primary", key=f"download {title}")


def _has_weights(name: str, workspace: Workspace) -> bool:
    if not zoo.is_to_download(name):
        return True
    if _is_agreed(title := zoo.FAMOUS[name].title, zoo.PUBLISHED[name].remote.size):
        waiting.follow(download_weights(Subject(model=name), workspace), f"Downloading {title}")
        st.rerun()
    return False


def _is_downloaded(key: str, workspace: Workspace) -> bool:
    if (source := public.SOURCES.get(key)) is None or source.is_here:
        return True
    if _is_agreed(source.summary.title, source.size):
        waiting.follow(download(Data(data=key), workspace), f"Downloading {source.summary.title}")
        st.rerun()
    return False


def _ask_for_data(name: str, workspace: Workspace) -> None:
    architecture = header_of(zoo.locate(name, workspace)).architecture
    if architecture.task != "classes":
        raise CnnvizError("This model does not give one class for a picture. Please choose a classifier.")
    classes, wanted = architecture.classes, attached.wanted_by(name, workspace)
    more = f" and {len(classes) - MOST_LISTED:,} more" if len(classes) > MOST_LISTED else ""
    why = "Its own data has been deleted or changed. " if wanted else ""
    st.info(
        f"{why}No data here has this model's classes: {kit.plain(', '.join(classes[:MOST_LISTED]))}{more}. "
        "Press **Upload data** to give it labelled pictures."
    )


def _is_settled(name: str, workspace: Workspace) -> bool:
    """Of anyone else's model, scoring says what is unknown."""
    if not (
        saved.is_own(name, workspace) and header_of(zoo.locate(name, workspace)).architecture.input.unknown
    ):
        return True
    st.info(f"It is not known yet how “{kit.plain(name)}” takes its pictures.")
    st.button("Settle that", type="primary", on_click=feeding.settle, args=(name,))
    return False


def _can_take_names(name: str, data: str, workspace: Workspace) -> bool:
    architecture = header_of(zoo.locate(name, workspace)).architecture
    summary, classes = library.summary(data, workspace), architecture.classes
    is_bare = architecture.task == "classes" and is_unnamed(classes) and saved.is_own(name, workspace)
    return is_bare and len(summary.classes) == len(classes) and any(summary.sizes)


def _has_classes(menu: str, name: str, data: str, workspace: Workspace) -> bool:
    """If the model lacks the data's classes, it says which, and offers the models that have them."""
    try:
        attached.check_fit(name, data, workspace)
    except CnnvizError as error:
        if _can_take_names(name, data, workspace):
            if _is_downloaded(data, workspace):
                naming.offer(name, data, open_kept(data, workspace, "all"), workspace)
            return False
        title = kit.plain(zoo.caption(name, workspace))
        st.error(f"**“{title}” cannot be scored on this data.** {kit.error_text(error)}")
        if others := [other for other in classifiers(workspace) if suits(other, data, workspace)]:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text("These models have its classes:")
                for other in others[:MOST_LISTED]:
                    label, choice = kit.plain(zoo.caption(other, workspace)), {menu: other, "data": data}
                    st.button(label, key=f"instead {other}", on_click=kit.go_to, kwargs=choice)
        return False
    return True


def _has_pictures(key: str, data: Kept) -> bool:
    if len(data.rows):
        return True
    if data.summary.recorded and any(data.summary.sizes):
        st.info(
            "Every recording was used for training, so there is nothing fair to test on. "
            "In Explore's Teach it tab, choose Test and record each class again."
        )
        kit.link("explore", "Record test pictures", primary=True, teach=key, record="test")
    else:
        st.info(f"“{kit.plain(data.title)}” has no such pictures. Choose others, or add some in Train.")
    return False


def pictures_to_score(choices: Choices, workspace: Workspace) -> Kept | None:
    """None if something is in the way, which the page then says."""
    if not all(_has_weights(name, workspace) for name in choices.models):
        return None
    if (key := choices.data) is None:
        _ask_for_data(choices.model, workspace)
        return None
    if not all(_is_settled(name, workspace) for name in choices.models):
        return None
    menus = zip(("model", "versus"), choices.models, strict=False)
    if not (all(_has_classes(*each, key, workspace) for each in menus) and _is_downloaded(key, workspace)):
        return None
    data = open_kept(key, workspace, choices.part)
    return data if _has_pictures(key, data) else None
