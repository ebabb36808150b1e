# Every target installs what it needs, into .venv.
PYTHON ?= python3
# A pair that is known to work together. Add pip options here to take another build.
TORCH ?= torch==2.14.1 torchvision==0.29.1
VIDEO ?= demo/demo.mp4
BIN := .venv/bin

.PHONY: install demo test wheel ffmpeg checkers

install: .venv/installed ffmpeg

demo: install
ifeq ($(origin VIDEO),file)
	$(BIN)/python examples/make_video.py demo/demo.mp4
endif
	$(BIN)/tpcli segment --format csv --format edl --out demo -- "$$VIDEO"
	cd demo && ../$(BIN)/tpcli split --out clips

test: .venv/installed-dev ffmpeg checkers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

wheel: .venv/installed
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .

ffmpeg:
	@sh scripts/install-ffmpeg.sh

checkers:
	@sh scripts/install-checkers.sh

# The shell reads the name from the environment, so that no character in it is special.
override VIDEO := $(value VIDEO)
export VIDEO

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet $(TORCH) --editable '.[dev]'
	touch $@
