# This workflow has not run yet. docs/install.md says what has been tested, and where.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      OMP_NUM_THREADS: 1
      PYTHONUTF8: 1
    steps:
      - name: Keep line endings as they are stored
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip

      - name: Install ffmpeg and the programs that check exports
        if: runner.os == 'Linux'
        run: sh scripts/install-ffmpeg.sh && sh scripts/install-checkers.sh
      - name: Install ffmpeg
        if: runner.os == 'macOS'
        run: brew install ffmpeg
      - name: Install ffmpeg
        if: runner.os == 'Windows'
        run: choco install ffmpeg-full --no-progress

      - name: Install tpcli, with the torch that the Makefile tests against
        run: |
          pip install torch==2.14.1 torchvision==0.29.1 --index-url https://download.pytorch.org/whl/cpu
          pip install --editable '.[dev]' torch==2.14.1

      - name: Check style and types
        if: runner.os == 'Linux'
        run: ruff check . && ruff format --check . && mypy
      - name: Test
        run: pytest --numprocesses 2 --dist loadfile
