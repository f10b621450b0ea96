"""The LangGraph and LangChain chatbots, run as a user would."""

import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_one_chatbot_recalls_what_the_other_was_told(tmp_path):
    def chat(framework, lines):
        command = [sys.executable, EXAMPLES / f"{framework}_chatbot.py"]
        return subprocess.run(command, input=lines, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    assert "Porto" not in chat("langgraph", "I moved to Porto last week.\n")
    assert "I moved to Porto last week" in chat("langchain", "Where did I move?\nMy dog is called Pico.\n")
    assert "My dog is called Pico." in chat("langgraph", "What is my dog's name?\n")
