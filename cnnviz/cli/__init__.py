"""The command line. A command's module is imported only when it is run, since PyTorch takes seconds."""

import os
import pkgutil
import sys
from collections.abc import Sequence

from cnnviz.cli.options import build_parser
from cnnviz.errors import CnnvizError, is_out_of_memory
from cnnviz.terminal import say


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "serve")
    args = build_parser(words[0]).parse_args(words)
    try:
        status = int(pkgutil.resolve_name(f"cnnviz.cli.{args.run}")(args))
        sys.stdout.flush()
        return status
    except CnnvizError as error:
        say(f"cnnviz: {error}")
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        say("cnnviz: Memory ran out. Try a smaller batch size, or a smaller network.")
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`. What is left to print would raise it again on leaving
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1
