"""What callers meet can be imported from a public module, and importing Triaxis stays light."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from typing import get_args, get_type_hints

import pytest
from pydantic import BaseModel

import triaxis
from tests.support import run_python
from triaxis import Memory, TriaxisError
from triaxis.checkpoints import Checkpoints
from triaxis.items import Items

PUBLIC = ["triaxis", *(f"triaxis.{name}" for name in ("chat", "checkpoints", "extend", "items", "privacy"))]
# The core catches these itself, and reports them in `degraded`, in a step's report or as an `LlmError`.
NEVER_RAISED = {"GraphUnavailableError", "RetryableError", "_MalformedError"}
FRAMEWORKS = {"fastapi", "langchain", "langchain_classic", "langchain_core", "langgraph", "llama_index", "mcp", "typer"}
BACKENDS = {"alembic", "chromadb", "neo4j", "presidio_analyzer", "psycopg", "spacy"}
HEAVY = {"httpx", "huggingface_hub", "onnxruntime", "scipy", "sklearn", "tokenizers"}


def exports(*modules):
    return [getattr(module, name) for module in map(import_module, modules) for name in module.__all__]


def methods():
    """Yield the functions behind `Memory`'s public methods and properties."""
    for name, member in inspect.getmembers(Memory):
        if name == "__init__" or not name.startswith("_"):
            yield member.func if isinstance(member, cached_property) else getattr(member, "fget", member)


def our_types(hint, found):
    """Add the classes of ours in an annotation, and in those classes' fields."""
    if inspect.isclass(hint) and hint.__module__.startswith("triaxis") and hint not in found:
        found.add(hint)
        for field in hint.model_fields.values() if issubclass(hint, BaseModel) else ():
            our_types(field.annotation, found)
    for argument in get_args(hint):
        our_types(argument, found)


def descendants(kind):
    return {kind}.union(*map(descendants, kind.__subclasses__()))


def unexported(kinds):
    return sorted(f"{kind.__module__}.{kind.__name__}" for kind in kinds if kind not in exports(*PUBLIC))


def test_every_returned_type_is_exported():
    found = set()
    for method in methods():
        our_types(get_type_hints(method, localns={"Checkpoints": Checkpoints, "Items": Items})["return"], found)
    assert {triaxis.Recall, triaxis.Hit, triaxis.Arousal, Items} <= found
    assert not unexported(found)


def test_every_error_that_a_method_documents_is_exported():
    sections = [(inspect.getdoc(method) or "").partition("Raises:")[2] for method in methods()]
    named = set(re.findall(r"^ +(\w+Error):", "\n".join(sections), re.MULTILINE))
    assert "DetectionError" in named
    assert named <= set(triaxis.__all__)


def test_every_error_of_the_core_is_exported():
    exports(*PUBLIC)  # defines the errors of the modules that load late
    errors = {kind for kind in descendants(TriaxisError) if kind.__module__.startswith("triaxis.")}
    assert not unexported(kind for kind in errors if kind.__name__ not in NEVER_RAISED)


@pytest.mark.parametrize("module", PUBLIC)
def test_each_listed_name_exists(module):
    module = import_module(module)
    assert not [name for name in module.__all__ if not hasattr(module, name)]


def test_importing_triaxis_loads_nothing_heavy():
    loaded = {name.partition(".")[0] for name in run_python("import sys, triaxis; print(*sys.modules)").split()}
    assert "triaxis" in loaded
    assert not loaded & (FRAMEWORKS | BACKENDS | HEAVY)
    assert not [name for name in loaded if name.startswith("triaxis_")]
