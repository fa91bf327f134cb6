"""A model's evaluation on a data set, worked out once for the Evaluate page and for Explore."""

from collections.abc import Sequence

from cnnviz.datasets.kept import Kept
from cnnviz.evaluation import Evaluation, score
from cnnviz.interpret.edits import Edit, edited
from cnnviz.server.memory import Cache
from cnnviz.server.models import Model
from cnnviz.server.shared_work import once
from cnnviz.work import Work

# A key holds all that its result depends on, edits included, so sharing results reveals nobody's edits.
_results: Cache[Evaluation] = Cache(50 * 10**6, idle=3600)


def evaluation_of(model: Model, data: Kept, edits: Sequence[Edit] = ()) -> Work[Evaluation]:
    key = (model.key, data.version, data.part, repr(list(edits)))
    return once(_results, key, lambda: score(edited(model.network, edits), data), lambda x: 28 * x.count)
