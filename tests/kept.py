"""Data sets that are kept in a workspace."""

from cnnviz.datasets import library
from cnnviz.datasets.kept import open_kept
from cnnviz.datasets.opening import contents_of, keep_contents
from cnnviz.interpret.data import only
from cnnviz.storage.workspace import OWNER


def mnist_test(count=None):
    data = open_kept("mnist", OWNER, "test")
    return only(data, data.rows[:count])


def kept(dataset):
    return open_kept(library.keep(dataset, OWNER), OWNER, "all")


def keep_data(source, workspace):
    """To score models on. The source is not a data set's name."""
    with contents_of(source) as (found, title):
        return (yield from keep_contents(found, title, workspace, None, for_training=False))
