PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test check benchmark bundle one-file

# OpenBench runs `make -j EXE=name`, perhaps with EVALFILE=file.
.DEFAULT_GOAL := $(if $(EXE),one-file,demo)

demo: $(VENV)/installed
	$(BIN)/keelback warmup
	printf 'uci\nposition startpos moves e2e4 e7e5\ngo movetime 2000\n' | $(BIN)/keelback

# TESTS takes pytest's arguments, to run only some.
test: $(VENV)/installed-for-development
	$(BIN)/keelback warmup
	$(BIN)/pytest $(TESTS)

benchmark: $(VENV)/installed-for-development
	$(BIN)/pytest tests/test_benchmarks.py --benchmark-enable --benchmark-columns=median,iqr,ops

bundle: $(VENV)/installed-for-bundling
	$(BIN)/python tools/bundle.py

one-file: $(VENV)/installed-for-bundling
	$(BIN)/python tools/bundle.py --one-file "$(EXE)" $(if $(EVALFILE),--eval-file "$(EVALFILE)")

# mypy names a package after its folder, so it is shown the checkout under the name keelback.
check: $(VENV)/installed-for-development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && ln -s "$(CURDIR)" "$$folder/keelback" && \
	cd "$$folder" && $(BIN)/mypy --config-file keelback/pyproject.toml -p keelback

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-for-development: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable '.[test,check]'
	touch $@

$(VENV)/installed-for-bundling: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable '.[bundle]'
	touch $@
