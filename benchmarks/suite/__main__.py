"""Time each feature through each interface, on a usual input and on a far larger one.

python -m benchmarks.suite [CASE…] [--data FOLDER] [--against [COMMIT]]

A case is a function in `CASES` of one of this package's modules. Name it, or its module.
"""

import argparse
import pkgutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from benchmarks.suite.kit import Case, Figure, Version
from tests.harness import ROOT

TARGETS_SET_AT = "2a24ac5"


def all_cases() -> dict[str, Case]:
    names = (x.name for x in pkgutil.iter_modules([str(Path(__file__).parent)]) if x.name != "__main__")
    return {
        f"{name}.{case.__name__}": case
        for name in names
        for case in getattr(import_module(f"{__package__}.{name}"), "CASES", [])
    }


def check_out(commit: str, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    return folder


def amount(value: float, figure: Figure) -> str:
    return f"{float(f'{value:.3g}'):,g} {figure.unit}".replace(" %", "%")


def verdict(figure: Figure, earlier: Figure | None, scaled: bool) -> str:
    """A target is scaled by how the earlier commit does on this machine today."""
    if not (target := figure.target):
        return ""
    value = target.value * (earlier.value / target.earlier if scaled and earlier and target.earlier else 1)
    met = figure.value >= value if target.at_least else figure.value <= value
    return amount(value, figure) + ("" if met else ", **missed**")


def row(figure: Figure, earlier: Figure | None, scaled: bool) -> str:
    cells = (
        figure.name,
        figure.interface,
        amount(figure.value, figure),
        amount(earlier.value, figure) if earlier else "",
        f"{figure.floor[0]}: {amount(figure.floor[1], figure)}" if figure.floor else "",
        verdict(figure, earlier, scaled),
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    cases = all_cases()
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The cases: {', '.join(cases)}")
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--data", type=Path, help="holds cifar10-jpeg.tar.xz and pen-digits.jsonl.gz")
    parser.add_argument("--against", nargs="?", const=TARGETS_SET_AT, help="also time this commit")
    parser.add_argument("--scratch", type=Path, help="keep the inputs and downloads here, for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - {part for name in cases for part in (name, *name.split("."))}:
        parser.error(f"There is no case {', '.join(unknown)}. There are: {', '.join(cases)}")

    with tempfile.TemporaryDirectory() as temporary:
        folder, data = Path(temporary), arguments.data and arguments.data.resolve()
        scratch = (arguments.scratch or folder / "scratch").resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        now, before = Version(ROOT, scratch, folder / "home", data), None
        if arguments.against:
            root = check_out(arguments.against, folder / "earlier")
            before = replace(now, root=root, home=folder / "earlier-home", is_earlier=True)
        for version in filter(None, (before, now)):  # as pip does, when it installs them
            version.run(sys.executable, "-m", "compileall", "-q", "cnnviz")

        print("| Measure | Through | Now | Earlier | Floor | Target |\n|---|---|--:|--:|---|---|")
        for name, case in cases.items():
            if not arguments.cases or {name, *name.split(".")} & set(arguments.cases):
                earlier = {(x.name, x.interface): x for x in case(before)} if before else {}
                for figure in case(now):
                    twin = earlier.get((figure.name, figure.interface))
                    print(row(figure, twin, arguments.against == TARGETS_SET_AT), flush=True)


if __name__ == "__main__":
    main()
