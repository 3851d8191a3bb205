#!/usr/bin/env bash
# Installs the build dependencies on Debian or Ubuntu, and builds build/tiletrace.
# GPU support is built if the CUDA Toolkit is found. Arguments are passed to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install_build_packages.sh
cmake --preset release -DTILETRACE_TESTS=OFF -DTILETRACE_PYTHON=OFF "$@"
cmake --build build
