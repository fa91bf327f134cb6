"""Any lesson, or their overview. The browser reads which from the address, and asks the server for it."""

from cnnviz.ui.page import instrument

instrument("lessons")
