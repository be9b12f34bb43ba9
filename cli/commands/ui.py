"""Browse the database: studies, runs, their clusters, and SQL.

It listens on this machine only, and lets in only a browser that has the printed address.

  whichk ui
  whichk ui --db postgresql://host/results --read-only --no-browser --port 9000
"""

import webbrowser
from argparse import ArgumentParser, Namespace
from threading import Thread

from ...web.server import USUAL_PORT, listen, serve
from .. import common


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, help=f"by default {USUAL_PORT}, or else any that is free")
    add("--no-browser", action="store_true", help="only print the address")
    add("--read-only", action="store_true", help="allow no names and no answers")
    common.add_database(parser)


def run(args: Namespace) -> None:
    server, address = listen(args.db, args.port, args.read_only)
    print(address, flush=True)
    common.note("Open that address, and keep it to yourself. Ctrl-C stops the server.")
    if not args.no_browser:  # a browser in the terminal would not return
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    serve(server)
