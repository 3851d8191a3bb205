#!/usr/bin/env bash
# Builds tiletrace, installs its Python module into .venv, and runs all tests. Arguments are
# passed to CMake.
# A test is skipped if it needs a missing GPU, Slurm, Open Image Denoise or TILETRACE_TEST_DATA.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install_packages.sh libgmock-dev libgtest-dev python3-dev python3-venv
[[ -x .venv/bin/pip ]] || python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --requirement tests/requirements.txt
tools/build.sh -DTILETRACE_TESTS=ON -DTILETRACE_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python" "$@"

# Installs the wheel's files without a second build: pip its Python files, and CMake the others.
.venv/bin/pip install --quiet --disable-pip-version-check \
  --config-settings=wheel.cmake=false --config-settings=wheel.platlib=true .
site_directory=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
for component in main python; do
  cmake --install build --component "$component" --prefix "$site_directory/tiletrace" >/dev/null
done

ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
.venv/bin/pytest tests -q -rs --durations=5
