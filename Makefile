# Every target first sets up .venv from the pinned versions. It needs Python 3.15 or later.
PYTHON ?= python3
CORES ?= all
STUDY ?= paper

BIN := .venv/bin
READY := .venv/.ready
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
CONFIG := config/$(if $(filter paper,$(STUDY)),config,$(STUDY)).yaml

# Without compiled bytecode, each of thousands of jobs pays three times as much for its imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: quick paper study redraw test lint bench validate setup dycors pins

quick: $(READY)  # every table and figure at reduced size, in results/quick
	$(SNAKEMAKE) --configfile config/quick.yaml

paper: $(READY)  # the whole paper, in results/paper and paper_figures
	$(SNAKEMAKE) --config pack=true reuse=never

study: $(READY)  # make study STUDY=shifted
	$(SNAKEMAKE) --configfile $(CONFIG) --config pack=true reuse=never

redraw: $(READY)  # a study's tables and figures from its summaries, without any run
	$(SNAKEMAKE) --configfile $(CONFIG) --config redraw=true --forceall

test: $(READY)  # four processes on any machine, since the tests of SLURM mostly wait
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python -m benchmarks

validate: $(READY)  # the long checks against published values
	$(BIN)/python -m benchmarks.validate

setup: $(READY)

dycors: $(READY)  # the one baseline whose library is GPL, and so is left out of the set-up
	$(INSTALL) --constraint requirements.txt --editable '.[dycors]'

pins: | $(BIN)/uv  # the latest release of each dependency in pyproject.toml
	$(BIN)/uv pip compile pyproject.toml --extra pipeline --extra dev --universal --upgrade \
		--python-version 3.15 --no-header --no-annotate --quiet --output-file requirements.txt

$(READY): requirements.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) --requirement requirements.txt --editable .
	$(BIN)/python -m compileall -q src
	touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("eldr needs Python 3.15 or later: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.14.1
