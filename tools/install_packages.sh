#!/usr/bin/env bash
# Installs each Debian package in the arguments that is not installed yet.
set -euo pipefail

missing_packages=()
for package in "$@"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == installed* ]] || missing_packages+=("$package")
done
((${#missing_packages[@]} > 0)) || exit 0

root_prefix=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || root_prefix=(sudo "${root_prefix[@]}")
"${root_prefix[@]}" apt-get update
"${root_prefix[@]}" apt-get install --yes --no-install-recommends "${missing_packages[@]}"
