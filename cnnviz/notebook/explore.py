"""Explore as an anywidget. It only carries messages, between web/notebook/widget.js and the backend."""

import secrets
from typing import Any, ClassVar

import anywidget
from IPython.display import display
from ipywidgets import Layout

from cnnviz.importers.given import Given, read_given
from cnnviz.notebook.backend import Backend
from cnnviz.notebook.bundle import WEB, bundle
from cnnviz.notebook.outputs import Outputs, is_in_a_variable
from cnnviz.notebook.parts import Part
from cnnviz.notebook.still import still_of
from cnnviz.terminal import notebook_shell
from cnnviz.zoo import shown

WAIT_SECONDS = 0.05  # for a quick answer. The browser comes back for a slow one

Reply = tuple[dict[str, Any], list[bytes]]


class ExploreWidget(anywidget.AnyWidget):
    """The kernel speaks only when it is spoken to, since Colab drops what other threads send.

    Nothing but the loader is in the widget's state, which a notebook may save.
    """

    _esm = (WEB / "notebook" / "widget.js").read_text("utf-8")
    _open: ClassVar[list["ExploreWidget"]] = []
    _outputs = Outputs()

    def __init__(self, backend: Backend, given: Given) -> None:
        self._backend = backend
        self._runs = {self._outputs.add()}  # of the cells that made it or showed it
        for each in self._replaced():  # first, so that their names are free
            each._free(keep_process=each._backend is backend)
        self._model, self._link = given.hand_over(backend.folder)
        self._still_class = f"cnnviz-still-{secrets.token_hex(6)}"
        self._still = still_of(given, self._still_class)
        self._last_replies: dict[str, Reply] = {}  # for each view, in case it asks again
        super().__init__(layout=Layout(width="100%"))
        self.on_msg(self._answer)
        # A comm would run IPython's end-of-cell hooks after each message. Matplotlib's would then close the
        # figure that a running cell is still drawing.
        self.comm.handle_msg = self._handle_msg
        self._open.append(self)
        if shell := notebook_shell():
            shell.events.register("post_run_cell", self._after_cell)  # it is listed only once

    @classmethod
    def _replaced(cls) -> list["ExploreWidget"]:
        """Those that nobody can see or show again."""
        unseen = [x for x in cls._open if not x._last_replies and not any(map(cls._outputs.has, x._runs))]
        return [each for each in unseen if not is_in_a_variable(each)]

    @classmethod
    def _after_cell(cls, result: object) -> None:
        """Only now has `w = cnnviz.widget(...)` let go of the last one."""
        cls._outputs.note_run()
        for each in cls._replaced():
            each._free()

    @classmethod
    def of(cls, model: Any, example: Any, about: dict[str, Any]) -> "ExploreWidget":
        running = [each._backend for each in cls._open if each._backend.is_running]
        backend = running[0] if running else Backend()  # first, so that it starts while the model is read
        try:
            return cls(backend, read_given(model, example, **about))
        except BaseException:
            if not running:
                backend.stop()
            raise

    def _answer(self, widget: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if not message:  # it was sent only to hurry the connection
            return None
        view, turn = message["view"], message["turn"]
        if message.get("leaving"):
            self._last_replies.pop(view, None)
            return self._backend.forget(view)
        if view not in self._last_replies or self._last_replies[view][0]["turn"] < turn:
            reply, data = self._reply(view, message, buffers)
            self._last_replies[view] = reply | {"view": view, "turn": turn}, data
        self.send(*self._last_replies[view])

    def _reply(self, view: str, message: dict[str, Any], buffers: list[memoryview]) -> Reply:
        if not (self in self._open and self._backend.is_running):
            return {"ended": True}, []
        if "heads" not in message:  # a view's first
            return {"link": self._link, "still": self._still_class}, [bundle()]
        whole, parts = b"".join(buffers), []
        for head, (start, end) in zip(message["heads"], message["spans"], strict=True):
            parts.append(Part(view, head, whole[start:end]))
        answers = self._backend.exchange(view, parts, WAIT_SECONDS if parts else 0)
        reply = {"heads": [part.head for part in answers], "sizes": [len(part.data) for part in answers]}
        return reply, [part.data for part in answers if part.data]

    def __repr__(self) -> str:
        return "cnnviz's Explore, which needs a running kernel"

    def _ipython_display_(self) -> None:
        """The still picture is an output of its own, since a notebook with no kernel shows no fallback.

        A live widget hides it.
        """
        if self in self._open:
            self._runs.add(self._outputs.add())
            data, metadata = self._repr_mimebundle_() or ({}, {})
            display(data, metadata=metadata, raw=True)
        display(self._still, raw=True)

    def close(self) -> None:
        """Take it off the page, and delete its files. The last to close also ends the child process."""
        self._free()
        super().close()

    def _free(self, keep_process: bool = False) -> None:
        """Its comm stays open: with a closed child in any old box, no widget comes back after a reload."""
        if self in self._open:
            self._open.remove(self)
            others = [each for each in self._open if each._backend is self._backend]
            for view in list(self._last_replies):
                self._backend.forget(view)
            self._last_replies.clear()
            if not others and not keep_process:
                self._backend.stop()
            elif all(each._model != self._model for each in others):
                shown.remove(self._backend.folder, self._model)
