#!/bin/sh
# Run tests against one set of versions, which is installed under .versions/ by micromamba and pip.
#
#   sh scripts/test-versions.sh oldest|middle|newest PYTEST_ARGUMENT...
set -eu
name=$1
shift
case $name in
oldest) python=3.11 torch='pytorch=2.8=cpu*' ffmpeg=ffmpeg=5.1 ;;
middle) python=3.12 torch='pytorch=2.10=cpu*' ffmpeg=ffmpeg=7.1 ;;
newest) python=3.13 torch='pytorch=*=cpu*' ffmpeg=ffmpeg ;;
esac
if ! command -v micromamba >/dev/null; then
    echo "Testing other versions needs micromamba on PATH, which installs their Python, torch and ffmpeg." >&2
    exit 1
fi

# ffmpeg has a folder of its own, since an old one and torch want different libraries.
create() {
    prefix=$PWD/.versions/$1
    shift
    [ -d "$prefix/bin" ] || micromamba create --yes --prefix "$prefix" --channel conda-forge "$@" >/dev/null
    PATH=$prefix/bin:$PATH
}
create "$name-ffmpeg" "$ffmpeg"
create "$name" "python=$python" pip "$torch"

export PIP_ROOT_USER_ACTION=ignore OMP_NUM_THREADS=1
unset PYTHONPATH
if [ "$name" = oldest ]; then
    floors=$(sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml)
    # shellcheck disable=SC2086
    pip install --quiet . pytest pytest-xdist $floors
else
    pip install --quiet --upgrade av . pytest pytest-xdist
fi

python --version
ffmpeg -version | head -n 1
pip list --format freeze | grep -E '^(av|numpy|torch)=='
pytest "$@"
