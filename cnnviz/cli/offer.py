"""`cnnviz offer`."""

import argparse

from cnnviz import zoo
from cnnviz.errors import CnnvizError, Question
from cnnviz.terminal import printable
from cnnviz.zoo import saved


def offer(args: argparse.Namespace) -> int:
    if args.withdraw:
        saved.withdraw(args.model)
        print("It is no longer on offer.")
        return 0
    if args.model in zoo.RESERVED:
        zoo.say_which(args.model)
        raise CnnvizError(f"Everyone has cnnviz's own “{args.model}” already.")
    try:
        print(printable(f"Visitors have it as {saved.offer(zoo.find(args.model), args.force)}"))
    except Question as error:
        raise CnnvizError("A model of that name is on offer already. Add --force to replace it.") from error
    return 0
