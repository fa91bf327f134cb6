"""`cnnviz serve`."""

import argparse
import os

from cnnviz.network import choose_device
from cnnviz.server.access import framing
from cnnviz.server.access.rules import renew_secrets
from cnnviz.server.launch import launch


def serve(args: argparse.Namespace) -> int:
    os.environ["CNNVIZ_DEVICE"] = str(choose_device(args.device))
    chosen = {
        "CLASSROOM": args.classroom and "1",
        "NO_CODE": args.no_code and "1",
        "PUBLIC_URL": args.public_url,
        "EMBED_IN": " ".join(map(framing.origin_of, args.embed_in)),
    }
    os.environ.update({f"CNNVIZ_{name}": value for name, value in chosen.items() if value})
    framing.sites()  # so that a bad CNNVIZ_EMBED_IN is refused before anything is renewed
    if args.new_code:
        renew_secrets()
    launch(args.host or ("0.0.0.0" if args.classroom else None), args.port, open_browser=not args.no_browser)
    return 0
