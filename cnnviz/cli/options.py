"""The commands and their options."""

import argparse

from cnnviz.version import __version__


def port_number(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a whole number up to 65535")
    return int(text)


def build_parser(chosen: str) -> argparse.ArgumentParser:
    """`chosen` is the command that was typed. Its `run` names a function, as module:function."""
    parser = argparse.ArgumentParser("cnnviz", description="Look inside a convolutional network.")
    parser.add_argument("--version", action="version", version=f"cnnviz {__version__}")
    commands = parser.add_subparsers(title="commands", required=True)
    device, as_json = argparse.ArgumentParser(add_help=False), argparse.ArgumentParser(add_help=False)
    device.add_argument("--device", help="auto (the default), cpu, cuda, cuda:N or mps")
    as_json.add_argument("--json", action="store_true", help="print one JSON object a line")

    def add_command(
        name: str, run: str, about: str, *parents: argparse.ArgumentParser
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(name, parents=parents, help=about, description=f"{about.capitalize()}.")
        command.set_defaults(run=run)
        return command

    command = add_command("serve", "serve:serve", "start the app (the default)", device)
    command.add_argument("--host", help="the address to listen on (default: this machine only)")
    command.add_argument("--port", type=port_number, help="default: 8501, or the next that is free")
    command.add_argument("--no-browser", action="store_true", help="print the link without opening it")
    command.add_argument(
        "--classroom", action="store_true", help="listen for other machines, and show a QR code"
    )
    command.add_argument("--public-url", metavar="URL", help="the address that visitors use, behind a proxy")
    add = command.add_argument
    add("--new-code", action="store_true", help="change the join code, the lecturer's key and frames' token")
    add("--no-code", action="store_true", help="let in anyone who can reach it, as for an open demo")
    add(
        "--embed-in",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let this site frame a lesson or Explore (repeat it for several)",
    )

    command = add_command("offer", "offer:offer", "let every visitor open a copy of a model")
    command.add_argument("model", help="a saved model's name, or a file")
    command.add_argument("--withdraw", action="store_true", help="stop offering it")
    command.add_argument("--force", action="store_true", help="replace the copy that is on offer")

    command = add_command(
        "predict", "predict:predict", "classify pictures, or find the digits in them", device, as_json
    )
    command.add_argument("files", nargs="+", metavar="FILE", help="a picture, or a pattern such as *.jpg")
    command.add_argument("--model", help="a model's name or file (default: digits)")

    command = add_command("summary", "summary:summary", "list a model's layers", as_json)
    command.add_argument("model", help="a model's name or file")

    # Most of these two commands' options are made from the importer's and the trainer's own tables.
    command = add_command("import", "importing:import_model", "bring in your own model", as_json)
    if chosen == "import":
        from cnnviz.cli import importing

        importing.add_options(command)

    command = add_command("train", "train:train", "train a model", device, as_json)
    if chosen == "train":
        from cnnviz.cli import train

        train.add_options(command)

    command = add_command("score", "score:score", "test a model on labelled pictures", device, as_json)
    command.add_argument("model", help="a model's name or file")
    command.add_argument(
        "--data",
        help="a folder, a zip, a CSV, .npz or IDX file, or a data set's name (default: the model's own)",
    )
    return parser
