"""The manual's examples run, offline, and its generated pages are current.

A page's Python blocks run in order, in one namespace and one empty folder. Pages can use three conventions:

- `# prints: TEXT` in a block requires that the block prints that line.
- `<!-- needs: a server -->` on the line before a block means that it is only compiled.
- Entry points in a TOML block are installed for the page, whose namespace is the module `my_app`.
"""

import os
import re
import socket
import sys
import tomllib
from pathlib import Path
from textwrap import dedent
from types import ModuleType
from typing import NamedTuple

import pytest

from docs.generate import pages
from triaxis import OnnxEmbedder, plugins

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_FENCE = re.compile(
    r"^(?P<needs> *<!-- needs: .+ -->\n+)? *```(?P<language>\w*).*\n(?P<code>(?:.*\n)*?) *```$", re.MULTILINE
)


class Block(NamedTuple):
    code: str
    runs_offline: bool


def blocks(text, *languages):
    """Return a page's blocks, padded so that a traceback gives the page's own line numbers."""
    return [
        Block("\n" * text.count("\n", 0, found.start("code")) + dedent(found["code"]), not found["needs"])
        for found in _FENCE.finditer(text)
        if found["language"] in languages
    ]


def read(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def connections(monkeypatch):
    """Refuse connections, and list the attempts, since recall survives a refusal."""
    OnnxEmbedder().load()  # the one download that the manual tells of
    attempts = []

    def refuse(_, address):
        attempts.append(address)
        raise OSError("The manual's examples run offline.")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    return attempts


@pytest.fixture
def run_page(tmp_path, monkeypatch, capsys, connections):
    def run_page(text, name):
        install_entry_points(text, tmp_path)
        monkeypatch.syspath_prepend(tmp_path)
        plugins.registered.cache_clear()
        for block in blocks(text, "python", "py"):
            code = compile(block.code, name, "exec")
            if block.runs_offline:
                exec(code, vars(module))
                printed = capsys.readouterr().out.splitlines()
                for line in re.findall(r"# prints: (.*)", block.code):
                    assert line in printed, f"{name} promises a line that was not printed"
        assert not connections, f"{name} used the network"

    module = ModuleType("my_app")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.chdir(tmp_path)
    for variable in [name for name in os.environ if re.match("TRIAXIS_(?!EMBEDDING_)", name)]:
        monkeypatch.delenv(variable)
    yield run_page
    plugins.registered.cache_clear()


def install_entry_points(text, folder):
    lines = []
    for block in blocks(text, "toml"):
        for group, points in tomllib.loads(block.code).get("project", {}).get("entry-points", {}).items():
            lines += [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    (info := folder / "my_app-0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my_app\nVersion: 0\n")
    (info / "entry_points.txt").write_text("\n".join(lines))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(read(page), "python", "py")], ids=name_of)
def test_the_examples_run(run_page, page):
    run_page(read(page), str(page))


@pytest.mark.parametrize(
    ("code", "error"), [("1 / 0", ZeroDivisionError), ("print(1)  # prints: 2", AssertionError), ("(", SyntaxError)]
)
def test_a_wrong_example_fails(run_page, code, error):
    with pytest.raises(error):
        run_page(f"<!-- needs: a key -->\n```python\nmissing\n```\n\n```python\n{code}\n```\n", "page.md")


def test_the_generated_pages_are_current():
    stale = [name_of(page) for page, text in pages().items() if read(page) != text]
    assert not stale, "Run `python docs/generate.py`."


def test_no_page_installs_triaxis_by_a_bare_name():
    bare = re.compile(r"""(install|uv add) .*(?<![\w/.-])["']?triaxis(\[[\w,]+\])?["']?\s*$""", re.MULTILINE)
    assert not [name_of(page) for page in PAGES if bare.search(read(page))], "Triaxis is in no registry."
