"""A model's evaluation on a data set, worked out once for the Evaluate page and for Explore."""

from collections.abc import Hashable, Sequence

from cnnviz.caching import Cache
from cnnviz.datasets.kept import Kept
from cnnviz.evaluation import Evaluation, score
from cnnviz.interpret.data import seconds_for
from cnnviz.interpret.edits import Edit, edited
from cnnviz.server.models import Model
from cnnviz.server.shared_work import once
from cnnviz.work import Work

SECONDS_A_FILE = 0.005  # an uploaded picture may have to be read again

# A key holds all that its result depends on, edits included, so sharing results reveals nobody's edits.
_results: Cache[Evaluation] = Cache(50 * 10**6, idle=3600)


def _key(model: Model, data: Kept, edits: Sequence[Edit]) -> Hashable:
    return model.key, data.version, data.part, repr(list(edits))


def known(model: Model, data: Kept, edits: Sequence[Edit] = ()) -> Evaluation | None:
    return _results.get(_key(model, data, edits))


def evaluation_of(model: Model, data: Kept, edits: Sequence[Edit] = ()) -> Work[Evaluation]:
    def begin() -> Work[Evaluation]:
        return score(edited(model.network, edits), data)

    seconds = seconds_for(model.network, len(data.rows)) + SECONDS_A_FILE * len(data.rows) * bool(
        data.origin.given
    )
    return once(_results, _key(model, data, edits), begin, lambda evaluation: 28 * evaluation.count, seconds)
