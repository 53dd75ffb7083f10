PYTHON ?= python3
CORES ?= all
PYTEST ?= -n 2 --dist worksteal
BIN := .venv/bin

.PHONY: run test test-lowest lint docs install lock

run: install
	@$(BIN)/kronbench run --cores $(CORES)

test: install
	$(BIN)/python -m pytest $(PYTEST)

# The tests again, with the lowest version of each dependency that pyproject.toml allows.
test-lowest: install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --compile-bytecode --resolution lowest-direct \
		-e ".[peers]" "pytest>=8" "pytest-xdist>=3.6"
	.venv-lowest/bin/python -m pytest $(PYTEST)

docs: install
	$(BIN)/python -m sphinx --quiet --fresh-env --fail-on-warning docs/api build/api
	@echo "The API reference is build/api/index.html"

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
