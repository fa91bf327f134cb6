"""What cnnviz imports is what it declares, in the versions that are tested."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.harness import ROOT


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
DECLARED = by_name(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["notebook"])
PINS = [
    x for name in ("", "-dev") for x in (ROOT / f"requirements{name}.txt").read_text("utf-8").splitlines()
]
TESTED = by_name(x for x in PINS if x[0] not in "#-")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def pinned(name):
    (pin,) = TESTED[name].specifier
    return Version(pin.version)


def test_every_imported_package_is_declared():
    sources = [ROOT / "app.py", *ROOT.glob("pages/*.py"), *ROOT.glob("cnnviz/**/*.py")]
    modules = {name.partition(".")[0] for path in sources for name in imported_by(path)}
    outside, providers = modules - sys.stdlib_module_names - {"cnnviz"}, packages_distributions()
    assert {"torch", "PIL", "click"} <= outside
    assert {x for x in outside if not DECLARED.keys() & map(canonicalize_name, providers.get(x, []))} == set()


def test_every_declared_package_is_tested_in_a_version_that_it_accepts():
    assert [name for name, each in DECLARED.items() if pinned(name) not in each.specifier] == []


def test_only_the_tested_streamlit_is_accepted():
    major, minor, _ = pinned("streamlit").release
    others = [f"{major}.{minor - 1}.9", f"{major}.{minor + 1}.0", f"{major + 1}.0.0"]
    assert list(DECLARED["streamlit"].specifier.filter(others)) == []
