PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
# On Linux the usual torch brings gigabytes of CUDA libraries, which only an NVIDIA card can use.
CPU_ONLY ?= $(shell [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && echo yes)
CPU_TORCH := $(INSTALL) --no-deps $(shell grep ^torch== constraints.txt)+cpu

.PHONY: install demo test lint pytest

install: .venv/.installed

demo: .venv/.installed
	$(BIN)/evenhand debias HuggingFaceTB/SmolLM2-135M-Instruct --out runs/demo $(FLAGS)

test: .venv/.installed-dev
	$(MAKE) --jobs 2 lint pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Many tests start a new Python, which must not compile the source again where it may save none.
pytest: .venv/.installed-dev
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("evenhand needs Python 3.11 or later, and $(PYTHON) is %d.%d: try make PYTHON=python3.11" % sys.version_info[:2] if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

# Your own package index is asked first, and then PyTorch's.
.venv/.torch: constraints.txt | $(BIN)/pip
ifeq ($(CPU_ONLY),yes)
	@$(CPU_TORCH) 2>/dev/null || $(CPU_TORCH) --index-url https://download.pytorch.org/whl/cpu \
		|| { echo "No CPU build of torch was found. Add CPU_ONLY=no to take the larger one."; exit 1; }
endif
	@touch $@

.venv/.installed: pyproject.toml .venv/.torch
	$(INSTALL) --editable '.[serve,de,es]'
	touch $@

.venv/.installed-dev: pyproject.toml .venv/.torch
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.installed
