"""How `triaxis ui` and `triaxis mcp` fail. `test_page` runs the first, and `test_mcp` the second."""

import socket
import sys

import pytest

from tests.support import run_python
from triaxis_cli import main


def failure(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["triaxis", *map(str, arguments)])
    with pytest.raises(SystemExit) as stopped:
        main()
    return stopped.value.code


@pytest.mark.parametrize(("command", "missing"), [("ui", "fastapi"), ("mcp", "mcp")])
def test_a_missing_extra_gives_the_install_command(monkeypatch, folder, command, missing):
    for name in [name for name in sys.modules if name.partition(".")[0] in ("triaxis_server", missing)]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, missing, None)
    message = failure(monkeypatch, command, "--store", folder, "--user", "ana")
    assert message == f'Error: {missing} is not installed. Run: pip install "triaxis[server]"'


def test_a_mistyped_store_is_not_created(monkeypatch, folder):
    assert "no store" in failure(monkeypatch, "ui", "--store", folder)
    assert not folder.exists()


def test_a_port_in_use_is_named(monkeypatch, memory, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot listen on port {port}" in failure(monkeypatch, "ui", "--store", folder, "--port", port)


def test_the_commands_import_nothing_heavy():
    code = "import sys, triaxis_cli.commands.serve; print({'triaxis', 'fastapi', 'mcp'} & sys.modules.keys())"
    assert run_python(code) == "set()"
