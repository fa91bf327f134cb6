"""`cnnviz import`: the Models page's dialog, with an option for each of its questions."""

import argparse
import json
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cnnviz import zoo
from cnnviz.building.presets import PRESETS
from cnnviz.cli.destination import add_destination, destination
from cnnviz.cli.named import read_design
from cnnviz.datasets import library, public
from cnnviz.datasets.opening import contents_of, download, key_of
from cnnviz.errors import CnnvizError
from cnnviz.figures.words import probability
from cnnviz.importers import labelled, limits, opening, reading
from cnnviz.importers.endings import classes_as_segmentation, outputs_in_words
from cnnviz.importers.formats import advice_for
from cnnviz.importers.labelled import TrialData
from cnnviz.importers.questions import QUESTIONS, Answers, how_to_settle, option_for, size_from, stated
from cnnviz.importers.settling import Settled, can_be_kept, finished, missing, settle
from cnnviz.importers.source import Source
from cnnviz.storage.workspace import OWNER
from cnnviz.terminal import printable, say, with_bar
from cnnviz.zoo import attached


def add_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("files", nargs="+", metavar="FILE", help="a model, with its side file or timm's config.json if any")
    add(
        "--arch",
        metavar="A",
        help="for weights: a famous network, a preset, a design's .json, a model, or proposed",
    )
    add("--state-dict", metavar="KEY", help="which of a checkpoint's (default: the first)")
    add(
        "--data",
        metavar="D",
        help="labelled pictures to try it on: a folder, a zip, a file or a data set's name",
    )
    add("--classes", metavar="NAMES", help="their names in order, or a file of them")
    add_destination(command)
    add = command.add_argument_group(
        "answers", "Those left out are found by trial, or stay unknown."
    ).add_argument
    for name, question in QUESTIONS.items():
        answers = list(question.options)
        if question.example:
            answers.append(f"e.g. “{question.example}”")
        switch: dict[str, Any] = {"nargs": "?", "const": "yes"} if "yes" in question.options else {}
        add(option_for(name), metavar="X", help=f"{question.title}: {' | '.join(answers)}", **switch)
    add("--mean", metavar="M", help="that of your Normalize, in place of --scaling")
    add("--std", metavar="S", help="likewise")


def _wanted(name: str | None) -> opening.Wanted:
    if not name or name == opening.PROPOSED or name in zoo.FAMOUS:
        zoo.say_which(name or "", layers_only=True)
        return name or ""
    if name in PRESETS or name.lower().endswith(".json"):
        return read_design(name)
    return opening.Like(zoo.architecture_of(name), name not in zoo.RESERVED)


def _source(args: argparse.Namespace, answers: Answers) -> Source:
    names = [args.files[i] for i in reading.model_and_side_file(args.files)]
    main, *side = (Path(x).expanduser() if Path(x).expanduser().exists() else zoo.find(x) for x in names)
    side = side or [*filter(Path.is_file, [main.with_name(f"{main.name}.data")])]  # where PyTorch puts it
    size = size_from(answers["size"]) if "size" in answers else None
    with tempfile.TemporaryDirectory(prefix="cnnviz-") as folder:
        found = Path(folder, reading.FOUND)
        try:
            contents = reading.read(main, next(iter(side), None), found, limits.OWNER, size)
        except OSError as error:
            raise CnnvizError(f"{error.filename or main} cannot be read: {error.strerror}.") from error
        except CnnvizError as error:
            raise CnnvizError(f"{main.name}: {advice_for(str(error), main.as_posix())}") from error
        if contents["kind"] == "side-file":
            raise CnnvizError(f"Its weights are in a second file, {contents['name']}. Give that file too.")
        if contents["kind"] == "size":
            raise CnnvizError(
                "The file leaves its pictures' size open. Give it with --size, as in --size 224."
            )
        places = [each["where"] for each in contents.get("sets", ())]
        if args.state_dict is not None and args.state_dict not in places:
            raise CnnvizError(
                f"It has no state dict “{args.state_dict}”, only: {', '.join(places) or 'none'}."
            )
        if args.state_dict is None and len(places) > 1:
            say(f"Using the state dict “{places[0]}”. --state-dict chooses from: {', '.join(places)}.")
        number = 0 if args.state_dict is None else places.index(args.state_dict)
        return opening.source_of(found, contents, limits.OWNER, number, _wanted(args.arch))


def _data(name: str, key: str | None) -> TrialData:
    if key:
        download(key)
        return labelled.from_dataset(library.load(key, OWNER))
    with contents_of(name) as (found, _):
        return with_bar("Reading pictures", labelled.from_contents(found, name))


def _classes(given: str | None) -> str:
    try:
        return Path(given or "").expanduser().read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CnnvizError(f"{given} cannot be read as UTF-8 text.") from error
    except OSError:  # it is the names themselves
        return given or ""


def _tell(source: Source, settled: Settled, has_data: bool) -> None:
    if (tried := settled.tried) and tried.convincing:
        say(f"It reads {tried.accuracy:.1%} of {tried.pictures:,} pictures from {tried.data}.")
        say("  " + ", ".join(f"{x.truth} → {x.answer} ({probability(x.confidence)})" for x in tried.examples))
    elif tried:
        share = f" ({tried.accuracy:.1%})" * has_data
        say(f"It does not read {tried.data} well enough{share} to show how it takes its pictures.")
    unknown = missing(source, settled.answers)
    for name in source.questions(settled.answers):
        answer = None if name in unknown else settled.answers.get(name, QUESTIONS[name].usual)
        if answer is None or answer != QUESTIONS[name].usual:
            doubt = " (a close call)" if tried and name in tried.close_calls else ""
            say(f"  {option_for(name)}: {answer or 'unknown'}{doubt}")


def _import(args: argparse.Namespace) -> dict[str, Any]:
    path = destination(args)
    answers = stated({name: getattr(args, name) for name in (*QUESTIONS, "mean", "std")})
    source = _source(args, answers)
    key = key_of(args.data)
    data = _data(args.data, key) if args.data else None
    settled = with_bar("Trying it", settle(source, answers, _classes(args.classes), data))
    _tell(source, settled, data is not None)
    unknown = missing(source, settled.answers)
    for _, shape in source.shapes(settled.answers, None)[:8] if "layout" in unknown else ():
        say(f'  This fits: --size {shape["size"]} --layout "{shape["layout"]}"')
    if not can_be_kept(source, settled.answers):
        raise CnnvizError(
            f"The file holds only weights, which do not say how they are used. {how_to_settle(unknown)} "
            "An ONNX export, or cnnviz.from_torch, brings the layers too."
        )
    network = with_bar("Checking it", finished(source, settled.answers, settled.classes))
    replace(network, title=printable(path.stem)[:200]).save(path)
    if args.name:
        attached.note_import(name := zoo.name_of(path), OWNER)
        if key and key not in public.SOURCES:
            with suppress(CnnvizError):  # its classes are others
                attached.attach(name, key, OWNER)
    if outputs := outputs_in_words(network.architecture):
        say(outputs)
    if not network.classes and (count := classes_as_segmentation(network.architecture)):
        say(f"If it is a segmentation, name its {count} classes with --classes.")
    if unknown:
        say(f"It cannot take pictures yet. {how_to_settle(unknown)}")
    tried = settled.tried if data or (settled.tried and settled.tried.convincing) else None
    return {
        "file": str(path),
        "accuracy": tried.accuracy if tried else None,
        "count": tried.pictures if tried else 0,
        "answers": {x: settled.answers[x] for x in source.questions(settled.answers) if x in settled.answers},
        "unknown": unknown,
    }


def import_model(args: argparse.Namespace) -> int:
    try:
        result = _import(args)
    except CnnvizError as error:
        if args.json:
            print(json.dumps({"error": str(error)}))
        for line in f"cnnviz: {error}".split("\n"):  # the lines after the first convert the file
            say(line)
        return 1
    print(json.dumps(result) if args.json else printable(f"Saved {result['file']}"))
    return 0
