#!/usr/bin/env bash
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
root=${root%/source}
umask 022  # a worker that runs as nobody must be able to read the libraries

# Gradescope's default image, Ubuntu 22.04, has Python 3.10 and no venv module.
usable() { "$1" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }
python=python3
if ! usable $python; then
  export DEBIAN_FRONTEND=noninteractive
  apt-get update -qq
  apt-get install -y -qq python3-venv libseccomp2
  if ! usable $python; then
    apt-get install -y -qq python3.11-venv
    python=python3.11
  fi
fi

$python -m venv "$root/python"
"$root/python/bin/python" -m pip install -q -r "$root/source/requirements.txt"
"$root/python/bin/python" -m compileall -q "$root/source/lib"
