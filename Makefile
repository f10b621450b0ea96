PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadgroup

.PHONY: demo test test-postgres lint docs floors bench constraints

demo: .venv/installed
	$(BIN)/triaxis demo

test: .venv/installed
	$(PYTEST)

test-postgres: .venv/installed
	$(PYTEST) --postgres $(addprefix tests/core/test_,add.py history.py invariants.py reading.py store.py) \
		tests/langgraph/test_saver.py tests/langgraph/test_store.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/mkdocs build --strict --quiet

floors: .venv/installed
	$(BIN)/triaxis eval recall $(DATA) --check

# mem0's pins clash with ours, so the peers get an environment of their own. See docs/figures.md for what they need.
bench: $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(PYTHON) .venv/bench
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/bench --editable ".[all]" --group bench
	.venv/bench/bin/triaxis eval bench $(DATA) --chart docs/speed.png

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraints constraints.txt --editable ".[all]" --group dev
	touch $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
