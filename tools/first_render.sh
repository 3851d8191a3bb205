#!/usr/bin/env bash
# Builds tiletrace and renders scenes/materials.xml to materials.png.
# Arguments are passed to `tiletrace render`.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/build.sh
build/tiletrace render scenes/materials.xml --tonemap neutral -o materials.png "$@"
