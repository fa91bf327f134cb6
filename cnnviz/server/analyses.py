"""What several of Explore's tabs show of a network: its accuracy, and its input as a picture."""

from typing import TypedDict

from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.figures.encoding import Heat, heat
from cnnviz.interpret.data import affordable, sample
from cnnviz.network import Network
from cnnviz.server import model_data
from cnnviz.server.evaluations import evaluation_of
from cnnviz.server.messages import Subject
from cnnviz.server.models import Model
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work
from cnnviz.zoo import attached

MULTIPLICATIONS = (
    1.5e12  # for one accuracy. It is asked for after every edit, so a slow network gets a sample
)


class Accuracy(TypedDict):
    share: float
    scored: int
    total: int  # the Evaluate page scores this many


def accuracy(asked: Subject, model: Model, workspace: Workspace) -> Work[Accuracy]:
    """On pictures that the model has not learnt from."""
    data = model_data.get(model.name, workspace)
    if data.key in attached.mixed_in(model.name, workspace):
        raise CnnvizError(f"The model has learnt from all of “{data.title}”, so that is no test of it.")
    if (total := len(data.unseen.rows)) == 0:
        raise CnnvizError(f"“{data.title}” has no test pictures yet.")
    some = sample(data.unseen, affordable(model.network, MULTIPLICATIONS, total))
    evaluation = yield from evaluation_of(model, some, asked.edits)
    return {"share": evaluation.accuracy, "scored": evaluation.count, "total": total}


def picture(network: Network, x: Tensor) -> Heat:
    return heat(network.architecture.input.denormalize(x), limit=1)
