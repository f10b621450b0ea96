"""The verbs, with the real embedder."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support import eventually, run_python

READS = [["recall", "x"], ["predict", "x"], *([verb] for verb in ("facts", "domains", "users", "stats", "export"))]


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from triaxis_cli.app import app\n"
        "app(['--help'], standalone_mode=False)\n"
        "print({'triaxis', 'numpy', 'pydantic', 'sqlalchemy', 'rich'} & sys.modules.keys())"
    )
    assert run_python(code).endswith("set()")


@pytest.mark.parametrize("command", [*READS, ["consolidate"], ["worker"], ["reindex"]])
def test_a_mistyped_path_is_no_store(triaxis, folder, command):
    assert triaxis(*command) == (1, "", f"Error: There is no store at {folder}.")
    assert not folder.exists()


def test_mistakes_have_a_message_and_an_exit_code(triaxis, samples):
    assert triaxis("import", "missing.json").code == 2
    assert triaxis("import", samples / "chat.csv", "--timezone", "Mars").code == 2
    assert triaxis("import", samples / "chat.csv", "--encoding", "rot13").code == 2
    wrong = triaxis("add", "Hello", "--at", "soon")
    assert (wrong.code, "ISO 8601" in wrong.err) == (1, True)
    assert "no memories of 'anna'" in triaxis("facts", "--user", "anna").err
    assert triaxis("export", "--user", "anna").code == 1


def test_import_then_look_then_move(triaxis, samples, tmp_path):
    assert "3 stored" in triaxis("import", samples / "chat.csv").out
    assert {"Évora", "walnuts"} <= {fact["value"] for fact in triaxis("facts", "--json").json}
    triaxis("add", "I moved to Porto.", "--at", "2024-06-01")
    assert triaxis("consolidate").code == 0
    assert "Évora" not in triaxis("facts").out
    assert "Évora" in triaxis("facts", "--history").out
    assert "Porto" not in triaxis("facts", "--as-of", "2024-05-01").out
    assert "Porto" in triaxis("recall", "Where do I live?", "--json").json["hits"][0]["text"]
    why = triaxis("recall", "bees", "--json").json["hits"][0]["why"]
    assert max(why, key=why.get) in triaxis("recall", "bees", "--explain").out
    assert triaxis("recall", "bees", "--context").out.startswith("<memories>")

    assert "4 messages" in triaxis("export", path := tmp_path / "ana.jsonl").out
    assert triaxis("export").out.splitlines()[1:] == path.read_text().splitlines()[1:]
    assert triaxis("import", path, "--user", "ben", "--json").json["stored"] == 4
    assert triaxis("facts", "--user", "ben").out == triaxis("facts").out
    assert triaxis("users", "--json").json == ["ana", "ben"]
    assert triaxis("stats", "--json").json["messages"] == 8
    assert "2024-03-14" in triaxis("stats", "--user", "ben").out
    steps = {step["name"]: step["processed"] for step in triaxis("reindex", "--json").json["steps"]}
    assert steps["embed"] == triaxis("stats", "--json").json["memories"]


def test_predict_and_domains(triaxis, monkeypatch):
    monkeypatch.setenv("TRIAXIS_DECLARED_DOMAINS", '{"sport": "running and exercise"}')
    triaxis("add", "When I'm stressed I go running.")
    triaxis("consolidate")
    assert "running" in triaxis("predict", "I'm stressed").out
    assert "sport" in triaxis("domains").out


def test_remembered_text_cannot_drive_the_terminal(triaxis):
    triaxis("add", "I keep [bold]bees[/bold] \x1b[2J")
    shown = triaxis("recall", "bees").out
    assert "[bold]bees[/bold]" in shown
    assert "\x1b" not in shown


def test_the_worker_does_queued_work_and_stops_cleanly(triaxis, load, samples):
    load(samples / "chat.csv")
    assert "triaxis consolidate" in triaxis("facts").err
    command = [sys.executable, "-m", "triaxis_cli", "worker"]
    with subprocess.Popen(command, env=os.environ, stderr=subprocess.PIPE) as worker:
        try:
            assert b"Working" in worker.stderr.readline()
            eventually(lambda: triaxis("stats", "--json").json["unembedded"] == 0, seconds=60)
        finally:
            worker.send_signal(signal.SIGTERM)
    assert worker.returncode == 0


def test_the_demo_plays_and_leaves_no_store(triaxis, folder):
    result = triaxis("demo")
    assert (result.code, folder.exists()) == (0, False)
    assert "score" in result.out


def test_an_unreachable_server_is_named_without_its_password():
    place = "postgresql://ana:hunter2@127.0.0.1:1/none"
    ran = subprocess.run(
        [sys.executable, "-m", "triaxis_cli", "users", "--store", place], capture_output=True, text=True
    )
    assert ran.returncode == 1
    assert "127.0.0.1" in ran.stderr
    assert "hunter2" not in ran.stderr + ran.stdout
