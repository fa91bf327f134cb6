"""The address and the QR code, for the projector."""

from cnnviz.ui.page import instrument

instrument("classroom")
