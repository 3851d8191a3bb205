#!/usr/bin/env bash
# Builds tiletrace and writes a .deb and a tarball to build/packages. Arguments are passed to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install_packages.sh dpkg-dev file
tools/build.sh "$@"
cpack --config build/CPackConfig.cmake
