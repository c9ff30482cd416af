PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find rust/core rust/encoder rust/bindings -name '*.rs' -o -name Cargo.toml)

.PHONY: demo test test-lowest lint lint-python lint-rust lint-page bench-tools

demo: .venv/installed-demo
	$(BIN)/scantly demo

# Naming the whole workspace selects the features that the dependencies were built with.
test: .venv/installed-test
	$(BIN)/python -m pytest --numprocesses=2 --dist=worksteal
	cargo test --release --locked --workspace

# The same tests and extension, with the lowest version of each library that pyproject.toml allows.
test-lowest: .venv/installed-test .venv-lowest/installed
	PYTHONPATH=$(abspath python) .venv-lowest/bin/python -m pytest --numprocesses=2 --dist=worksteal

.venv-lowest/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet uv
	$(PYTHON) -m venv --clear --without-pip .venv-lowest
	$(BIN)/uv pip install --quiet --system-certs --python .venv-lowest --resolution lowest-direct \
		--requirements pyproject.toml --extra test
	touch $@

lint: lint-python lint-rust lint-page

lint-python: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-rust: | $(BIN)/python
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --locked --workspace --all-targets -- -D warnings

lint-page: .venv-biome/bin/biome
	$< ci

.venv-biome/bin/biome:
	micromamba create --yes --quiet --prefix $(abspath .venv-biome) --channel conda-forge 'biome=2.4'

# The peers. PECOS needs old libraries, so it gets an environment of its own.
bench-tools: .venv/installed-bench
	$(BIN)/pip install --quiet --no-deps libmultilabel
	$(BIN)/pip install --quiet liblinear-multicore sparsekmeans tqdm
	$(PYTHON) -m venv .venv-pecos
	.venv-pecos/bin/pip install --quiet 'numpy<2' 'scipy<1.14' 'scikit-learn<1.6'
	.venv-pecos/bin/pip install --quiet --no-deps libpecos

$(BIN)/python:
	$(PYTHON) -m venv .venv

# An editable install, whose extension is a release build.
.venv/installed-%: $(SOURCES) | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.$(EXTRAS)'
	touch $@

.venv/installed-test: EXTRAS := [test,lint]
.venv/installed-bench: EXTRAS := [bench]
