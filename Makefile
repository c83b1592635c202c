PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel docs chromium

demo: .venv/.demo
	$(BIN)/python scripts/demo.py

test: .venv/.dev chromium
	$(BIN)/pytest

# The workbench is tested in a real browser: Debian's, or elsewhere Playwright's own.
chromium: .venv/.dev
	@command -v chromium >/dev/null || if [ -f /etc/debian_version ] && [ "$$(id -u)" = 0 ]; \
	then apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq chromium >/dev/null; \
	else $(BIN)/playwright install chromium; fi

# The wheel is installed apart from the checkout, with the dependencies that .venv has.
wheel: .venv/.dev
	rm -rf build dist
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python -m pip install --quiet --no-deps --target build/site dist/*.whl
	PYTHONPATH="$(CURDIR)/build/site" $(BIN)/python scripts/check_install.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/python scripts/command_reference.py > docs/commands.md
	$(BIN)/python scripts/primer.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo .venv/.dev: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
