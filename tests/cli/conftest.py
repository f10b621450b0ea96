"""Running the command line in this process."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import archived
from triaxis_cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def samples():
    return Path(__file__).with_name("samples")


@pytest.fixture
def triaxis(folder, monkeypatch, capsys):
    """Run a command on the test's store, for the user `ana` unless it names another."""
    monkeypatch.setenv("TRIAXIS_STORE", str(folder))
    monkeypatch.setenv("TRIAXIS_USER", "ana")
    monkeypatch.setenv("COLUMNS", "160")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["triaxis", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        code = stopped.value.code
        return Result(1, out, err + code) if isinstance(code, str) else Result(code or 0, out, err)

    return run


@pytest.fixture
def load(triaxis, tmp_path):
    """Import a path, or else text, bytes or JSON that is first saved under `name`."""

    def load(content, *options, name="log.json"):
        path = content
        if not isinstance(content, Path):
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return triaxis("import", path, "--no-consolidate", "--json", *options)

    return load


@pytest.fixture
def said(open_memory):
    """Return the role and text of a user's archived messages."""
    return lambda user="ana": [(each.role, each.text) for each in archived(open_memory(), user)]
