# Each target sets up what it needs, in .venv and node_modules.
PYTHON ?= python3
BIN := .venv/bin
SUDO := $(shell [ "$$(id -u)" = 0 ] || echo sudo)
APT_INSTALL := $(SUDO) apt-get update && $(SUDO) apt-get install -y

.PHONY: run test lint types wheel-check benchmark chromium engines nginx

run: .venv/app
	$(BIN)/cnnviz serve $(ARGS)

# The tests start Python hundreds of times. With PYTHONDONTWRITEBYTECODE set, each would compile cnnviz again.
test: .venv/dev chromium engines nginx node_modules/.package-lock.json
	$(BIN)/python -m compileall -q cnnviz
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/dev node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npx biome ci --error-on-warnings
	npx tsc
	node tests/compat/check.js cnnviz/ui/web

types: .venv/app
	$(BIN)/python -m cnnviz.ui.generate

wheel-check: .venv/dev chromium
	$(BIN)/python -m pytest tests/installed_wheel.py

benchmark: .venv/dev chromium
	$(BIN)/python -m benchmarks.suite $(ARGS)

chromium: .venv/dev
	@command -v chromium || command -v chromium-browser || $(BIN)/playwright install --with-deps chromium || { \
		$(APT_INSTALL) chromium; }

# Without apt-get, the other tests still run, and those that need these fail.
engines:
	@command -v WebKitWebDriver && command -v xvfb-run && command -v xauth || ! command -v apt-get || { \
		$(APT_INSTALL) webkit2gtk-driver xvfb xauth; }
	@command -v firefox-esr || command -v firefox || ! command -v apt-get || { \
		$(APT_INSTALL) firefox-esr; }

nginx:
	@command -v nginx || ls /usr/sbin/nginx || { $(APT_INSTALL) nginx-light; }

.venv/app: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("cnnviz needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/dev: .venv/app requirements-dev.txt requirements-models.txt
	$(BIN)/pip install -r requirements-dev.txt
	$(BIN)/pip install --no-deps -r requirements-models.txt
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci
