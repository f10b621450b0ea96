"""The LlamaIndex examples, run as a user would run them."""

import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_chatbot_remembers_and_the_query_engine_adds_documents(tmp_path):
    def run(example, line):
        command = [sys.executable, EXAMPLES / f"llamaindex_{example}.py", line]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "recall nothing" in run("chatbot", "I take my bicycle to work.")
    assert "I take my bicycle to work." in run("chatbot", "How do I get to work?")
    answer = run("query_engine", "Can my bicycle come on the ferry?")
    assert "I take my bicycle to work." in answer and "Bicycles travel free" in answer and "twelve" not in answer
