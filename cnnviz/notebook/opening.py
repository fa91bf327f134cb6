"""`cnnviz.widget`."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from cnnviz.errors import CnnvizError
from cnnviz.importers.given import AnyModel

if TYPE_CHECKING:
    from cnnviz.notebook.explore import ExploreWidget


def widget(model: AnyModel, example: Any = None, **about: Any) -> "ExploreWidget":
    """Explore, in a notebook's cell. It talks through the kernel, and opens no port.

    `example` is a batch as the model takes it, or labelled pictures: a Dataset, a DataLoader or
    (images, labels). Only a module needs one. The other keywords are `from_torch`'s, such as classes.
    """
    if find_spec("anywidget") is None:
        raise CnnvizError("cnnviz.widget needs the notebook extra. Install it with: pip install anywidget")
    from cnnviz.notebook.explore import ExploreWidget

    return ExploreWidget.of(model, example, about)
