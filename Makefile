PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run test lint install lock

run: install
	@$(BIN)/kronbench run --cores $(CORES)

test: install
	$(BIN)/python -m pytest -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

# The bytecode and the lasso's kernel are compiled here, or the workflow's jobs would each take seconds longer.
.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	$(BIN)/python -m compileall -q src
	$(BIN)/python -c "import kroncov; kroncov.graphical_lasso([[1, 0.5], [0.5, 1]], 0.1)"
	touch $@

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate --no-header \
		pyproject.toml -o requirements.lock
