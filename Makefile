# Every target installs what it needs, into .venv.
# docs/install.md says how torch is chosen, and what PYTHON and TORCH do.
VIDEO ?= demo/demo.mp4
BIN := .venv/bin
# Without this, pip would replace torch to suit the newest torchvision.
SAME_TORCH = "$$($(BIN)/pip list --format freeze | grep '^torch==')"
# glibc would hand each large tensor's memory back to the system, and fetch it again page by page.
KEEP_MEMORY := MALLOC_TRIM_THRESHOLD_=1073741824 MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TOP_PAD_=67108864
QUICK_TESTS := tests/test_install.py tests/test_clips.py tests/test_clip_codecs.py tests/test_video.py \
	tests/test_promises.py tests/test_devices.py

.PHONY: install demo test test-newest test-versions wheel ffmpeg checkers

install: .venv/installed ffmpeg

demo: install
ifeq ($(origin VIDEO),file)
	$(BIN)/python examples/make_video.py demo/demo.mp4
endif
	$(BIN)/tpcli segment --format csv --format edl --out demo -- "$$VIDEO"
	cd demo && ../$(BIN)/tpcli split --out clips

# The types and the figures in the tests are checked against this pair.
test: export TORCH ?= torch==2.14.1 torchvision==0.29.1
test: .venv/installed-dev ffmpeg checkers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(KEEP_MEMORY) $(BIN)/pytest --numprocesses 2 --dist loadfile

test-newest:
	sh scripts/test-versions.sh newest tests/test_install.py

test-versions:
	sh scripts/test-versions.sh oldest --numprocesses 2 $(QUICK_TESTS)
	sh scripts/test-versions.sh middle --numprocesses 2 $(QUICK_TESTS)
	sh scripts/test-versions.sh newest --numprocesses 2 $(QUICK_TESTS)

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
	sh scripts/make-venv.sh .venv
	$(BIN)/pip install --quiet --editable '.[paper]' $(SAME_TORCH)
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]' $(SAME_TORCH)
	touch $@
