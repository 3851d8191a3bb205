#!/usr/bin/env bash
# Builds the Python wheel, with all libraries but the C and C++ runtimes, and writes it to
# build/packages. Arguments are passed to CMake, such as -DCUDAToolkit_ROOT=/usr/local/cuda-12.9.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install_build_packages.sh
tools/install_packages.sh python3-dev python3-venv
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
python3 -m venv "$temporary_directory/venv"
export PATH=$temporary_directory/venv/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1
pip install --quiet auditwheel patchelf

# The last two components add the license notices of the libraries.
settings=("--config-settings=install.components=main;python;notices;bundle")
SKBUILD_CMAKE_ARGS=$(IFS=';' && echo "$*") \
  pip wheel --verbose --no-deps --wheel-dir "$temporary_directory" "${settings[@]}" .
auditwheel repair --wheel-dir build/packages "$temporary_directory"/*.whl
