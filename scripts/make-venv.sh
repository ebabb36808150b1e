#!/bin/sh
# Make a virtual environment that holds the lightest torch which suits this machine.
#
#   sh scripts/make-venv.sh FOLDER
#
# PYTHON is the interpreter to start from. TORCH is a list of pip's arguments, to choose a build of torch yourself.
set -eu
venv=$1
python=${PYTHON:-python3}
cpu_index=${TORCH_CPU_INDEX:-https://download.pytorch.org/whl/cpu}

# Prints the folder in which this interpreter finds a torch that is new enough.
torch_of() {
    "$1" -c 'import torch; assert torch.__version__ >= "2.8"; print(torch.__path__[0].rpartition("/")[0])' 2>/dev/null
}

# A .pth file also reaches into another virtual environment, which --system-site-packages does not.
borrow_from() {
    "$1" -m venv "$venv"
    packages=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    torch_of "$1" >"$packages/torch.pth"
}

# PyPI's torch for Linux brings several gigabytes of CUDA.
cuda_is_wasted() {
    [ "$(uname)" = Linux ] && ! nvidia-smi --list-gpus >/dev/null 2>&1
}

# The "generic" build uses OpenBLAS, and is 0.6 GB smaller than the one with MKL.
from_conda_forge() {
    command -v micromamba >/dev/null || return
    version=$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')
    micromamba create --yes --prefix "$(realpath -m "$venv")/conda" --channel conda-forge \
        "python=$version" 'pytorch>=2.8' 'pytorch=*=cpu_generic*' torchvision >/dev/null
}

from_cpu_index() {
    "$venv/bin/pip" install --quiet --retries 1 --index-url "$cpu_index" torch torchvision
}

if torch_of "$venv/bin/python" >/dev/null; then
    exit 0
elif [ -n "${TORCH:-}" ]; then
    "$python" -m venv "$venv"
    # shellcheck disable=SC2086
    "$venv/bin/pip" install --quiet $TORCH
elif torch_of "$python" >/dev/null; then
    echo "Keeping the torch that $python has."
    borrow_from "$python"
elif ! cuda_is_wasted; then
    "$python" -m venv "$venv"
    "$venv/bin/pip" install --quiet torch torchvision
elif from_conda_forge; then
    echo "There is no NVIDIA GPU, so torch is conda-forge's CPU build."
    borrow_from "$venv/conda/bin/python"
else
    "$python" -m venv "$venv"
    from_cpu_index && exit 0
    echo "No CPU build of torch can be reached, so PyPI's is taken, with about 5 GB of CUDA." >&2
    "$venv/bin/pip" install --quiet torch torchvision
fi
