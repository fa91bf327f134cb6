"""cnnviz: look inside a convolutional network."""

from cnnviz.errors import CnnvizError
from cnnviz.network import Network, Trace
from cnnviz.zoo import load

__all__ = ["CnnvizError", "Network", "Trace", "load"]
