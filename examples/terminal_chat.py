"""The command line that the chatbot examples share."""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator
from uuid import uuid4


def read_options(description: str | None) -> Namespace:
    """Parse the command line."""
    parser = ArgumentParser(description=description, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("messages", nargs="*", help="what to say; without any, lines are read until end of input")
    parser.add_argument("--store", default="./memory", help="the folder that holds the memory")
    parser.add_argument("--user", default="me", help="whose memory to use")
    parser.add_argument("--thread", default=str(uuid4()), help="a conversation to continue; a new one by default")
    parser.add_argument("--model", help="a real model, as provider:model; by default a stand-in quotes the memories")
    return parser.parse_args()


def user_lines(options: Namespace) -> Iterator[str]:
    """Yield what the user says."""
    if not options.messages and sys.stdin.isatty():
        print("Type a message. Ctrl-D ends the chat.")
    yield from filter(None, map(str.strip, options.messages or sys.stdin))
