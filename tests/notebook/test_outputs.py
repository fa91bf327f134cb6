"""What counts as a notebook, and which of its outputs are still there."""

import sys
from types import SimpleNamespace

from cnnviz import terminal
from cnnviz.notebook import outputs


def test_importing_ipykernel_does_not_make_a_notebook(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: None))
    terminal.say(terminal.stop_key())
    assert tuple(capsys.readouterr()) == ("", "Ctrl+C\n")


def test_a_host_that_names_no_cells_keeps_the_last_eight_runs(monkeypatch):
    message, shown, runs = {}, outputs.Outputs(), []
    monkeypatch.setattr(outputs, "notebook_shell", lambda: SimpleNamespace(get_parent=lambda: message))
    for number in range(10):
        message["msg_id"] = f"run {number}"
        runs += {shown.add() for _ in range(20)}  # one run may show many
        message["msg_id"] = f"a cell with no widget {number}"
        shown.note_run()
    assert [shown.has(run) for run in runs] == [False] * 2 + [True] * 8


def test_variables_hold_a_thing_and_the_history_does_not(monkeypatch):
    thing = SimpleNamespace()
    history = {"_": thing, "Out": {1: thing}}
    names = dict(history)
    exec("def function(): pass", names)
    shell = SimpleNamespace(user_ns=names, user_ns_hidden=history)
    monkeypatch.setattr(outputs, "notebook_shell", lambda: shell)
    assert not outputs.is_in_a_variable(thing)
    for holder in (thing, [thing], {"a": (1, thing)}, SimpleNamespace(all=[thing])):
        names["mine"] = holder
        assert outputs.is_in_a_variable(thing)
