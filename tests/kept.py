"""Data sets for the functions that interpret a network."""

from cnnviz.datasets import library
from cnnviz.datasets.kept import open_kept
from cnnviz.interpret.data import only
from cnnviz.storage.workspace import OWNER


def mnist_test(count=None):
    data = open_kept("mnist", OWNER, "test")
    return only(data, data.rows[:count])


def kept(dataset):
    return open_kept(library.keep(dataset, OWNER), OWNER, "all")
