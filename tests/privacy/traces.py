"""Looking for what an erasure might have left."""

import subprocess
import sys

# In another process, since closing a descriptor of an open database would drop this one's locks on it.
_SEARCH = """
import pathlib, re, sys
found = {word for file in pathlib.Path(sys.argv[1]).rglob("*") if file.is_file()
         for word in re.findall(sys.argv[2].encode(), file.read_bytes().lower())}
print(b" ".join(found).decode())
"""


def in_files(folder, pattern):
    """Return what matches a lower-case pattern in any of a folder's files, whatever its case there."""
    command = [sys.executable, "-S", "-c", _SEARCH, str(folder), pattern]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def canary(number):
    """Return a word that nothing else holds, and that stemming leaves alone. `CANARY` matches it."""
    return "Zq" + "".join("bcdfghjkmp"[int(digit)] for digit in f"{number:05}") + "x"


CANARY = "zq[a-p]{5}x"


def words(memory, user_id="ana"):
    """Return all the text that a user's memories and archive hold."""
    pages = (memory.list(user_id=user_id, where=where, limit=10_000) for where in (None, {"layer": "archival"}))
    return " ".join(record.text for page in pages for record in page.items)
