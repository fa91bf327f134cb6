"""A model's answers for some pictures: from the cache, or worked out behind a progress bar."""

from dataclasses import dataclass

import streamlit as st

from cnnviz import zoo
from cnnviz.datasets.kept import Kept
from cnnviz.evaluation import Evaluation
from cnnviz.server import evaluations, models
from cnnviz.server.messages import Subject
from cnnviz.storage.workspace import Workspace
from cnnviz.ui import kit, waiting


@dataclass(frozen=True)
class Scored:
    """A model, some pictures, and what it made of them."""

    title: str
    model: models.Model
    data_key: str
    data: Kept
    evaluation: Evaluation

    @property
    def key(self) -> str:
        """It changes whenever the numbers may."""
        return repr((self.model.key, self.data.version, self.data.part))

    def in_explore(self, row: int, true: int | None, predicted: int | None) -> dict[str, str]:
        """The query that opens a picture. Next and previous keep to the classes that are given."""
        query = {"model": self.model.name, "data": self.data_key, "part": self.data.part, "row": row}
        query |= {"true": true, "predicted": predicted}
        return {key: str(value) for key, value in query.items() if value is not None}


def score(name: str, data_key: str, data: Kept, workspace: Workspace) -> Scored:
    with st.spinner("Opening the model…"):
        model, title = models.get(Subject(model=name), workspace), zoo.caption(name, workspace)
    evaluation = evaluations.known(model, data) or waiting.result_of(
        evaluations.evaluation_of(model, data), f"Scoring {kit.plain(title)} on {len(data.rows):,} pictures"
    )
    return Scored(title, model, data_key, data, evaluation)
