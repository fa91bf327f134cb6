"""The check that `make lint` runs for features that the oldest browsers lack."""

import subprocess

from tests.harness import ROOT

# Each is a line of one file. Those that are too new come with a word from the complaint.
STYLES = {
    "a { color: light-dark(#000, #fff) }": "light-dark",
    "a { color: rgb(from red r g b) }": "from",
    "a { width: 2rcap }": "rcap",
    "a { user-select: none }": "user-select",
    "a { text-wrap: balance }": "text-wrap",
    "a { justify-content: safe center }": "safe",
    "a { h2 { margin: 0 } }": "must start with &",
    "a { @media (min-width: 1px) { .b, h2 { margin: 0 } } }": "must start with &",
    "a { .b { margin: 0 } color: red }": "after a nested rule",
    "a { @starting-style { opacity: 0 } }": "@starting-style",
    "a:popover-open { margin: 0 }": ":popover-open",
    "a:has(b:empty) { margin: 0 }": ":empty",
    "a { -webkit-user-select: none; user-select: none; & h2:has(b) { height: 1dvh } }": None,
    "@supports (text-wrap: balance) { a { text-wrap: balance } }": None,
}
SCRIPTS = {
    "document.body.checkVisibility();": "checkVisibility",
    "document.body.ariaBrailleLabel = '';": "ariaBrailleLabel",
    "document.body.style.viewTransitionName = '';": "viewTransitionName",
    "document.body.addEventListener('scrollend', () => {});": "scrollend",
    "new Map().keys().map(String);": "map",
    "new Set().union(new Set());": "union",
    "new Uint8Array().toBase64();": "toBase64",
    "Object.groupBy([], String);": "groupBy",
    "URL.canParse('');": "canParse",
    "const { size } = new URLSearchParams();": "size",
    "requestIdleCallback(() => {});": "requestIdleCallback",
    "new URLPattern();": "URLPattern",
    "JSON.parse('').togglePopover();": "togglePopover",
    "for await (const chunk of new ReadableStream()) {}": "stream",
    "el('div', { popover: 'manual' });": "popover",
    "el('div', { style: `top: 0; color: light-dark(${1}, red)` });": "light-dark",
    "[].with(0, new Map().size).map(String).at(({ union: 1 }).union); export {};": None,
}


def test_what_is_too_new_is_reported_and_nothing_else(tmp_path):
    files = {"a.css": STYLES, "a.js": SCRIPTS}
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines))
    check = subprocess.run(["node", ROOT / "tests/compat/check.js", tmp_path], capture_output=True, text=True)
    assert (check.returncode, check.stderr) == (1, "")
    for name, lines in files.items():
        for number, (line, word) in enumerate(lines.items(), 1):
            said = " ".join(
                x.partition(" ")[2] for x in check.stdout.splitlines() if f"{name}:{number}:" in x
            )
            assert word in said if word else not said, line
