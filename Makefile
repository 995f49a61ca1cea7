PYTHON ?= python3
KAFKA_PORT ?= 9092
# A folder with events/, streams/ and broadcasts/, for the targets that measure or train.
DATA ?= ../shared/data
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint kafka chaos bench papers models lock

demo: $(READY)
	$(BIN)/firstwire demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka: $(READY)
	$(BIN)/python deploy/local_kafka.py --port $(KAFKA_PORT)

chaos: $(READY)
	$(BIN)/python -m tests.chaos.run

bench: $(READY)
	$(BIN)/python -m benchmarks --data $(DATA)

papers: $(READY)
	$(BIN)/python -m benchmarks.papers --data $(DATA)

models: $(READY) .venv/torch/installed
	$(BIN)/python -m training --data $(DATA) --torch .venv/torch/bin/python

lock:
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

# Numba's cache misses a change to a kernel that is called from another file.
$(READY): .venv/installed $(shell grep -rl --include='*.py' '^@kernel' shared)
	find shared -name '*.nb[ci]' -delete
	touch $@

.venv/torch/installed: training/teaching/requirements.txt .venv/installed
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/torch
	$(BIN)/uv pip install --quiet --python .venv/torch/bin/python --requirement $<
	touch $@

.venv/installed: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirement requirements.lock --editable .
	touch $@
