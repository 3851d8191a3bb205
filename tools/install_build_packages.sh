#!/usr/bin/env bash
# Installs the build dependencies on Debian or Ubuntu.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install_packages.sh cmake
cmake_version=$(cmake --version | awk 'NR == 1 {print $3}')
if dpkg --compare-versions "$cmake_version" lt 3.25; then
  echo "tiletrace needs CMake 3.25 or later, but the installed version is $cmake_version." >&2
  echo "Build on Debian 12, Ubuntu 24.04 or later." >&2
  exit 1
fi

tools/install_packages.sh g++ ninja-build pkg-config libassimp-dev libavif-dev libcli11-dev \
  libdeflate-dev libdraco-dev libfmt-dev libmeshoptimizer-dev libminizip-dev libopenexr-dev \
  libpugixml-dev libstb-dev libtbb-dev libtiff-dev libtinyobjloader-dev libtomlplusplus-dev \
  libturbojpeg0-dev libutf8proc-dev libwebp-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev
