"""The maths: layer kinds, architectures, traces and the model file. It knows nothing of the app."""

from cnnviz.network.architecture import INPUT, Architecture
from cnnviz.network.devices import choose_device
from cnnviz.network.input_spec import InputSpec
from cnnviz.network.network import Network
from cnnviz.network.trace import Trace

__all__ = ["INPUT", "Architecture", "InputSpec", "Network", "Trace", "choose_device"]
