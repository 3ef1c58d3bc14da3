#!/usr/bin/env bash
# Gradescope runs this as root when it builds the image. Its own harness needs the system's
# Python, so everything goes into a virtual environment.
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}
cd "$root/source"

if ! python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    echo "grader needs Python 3.10 or later: choose Ubuntu 22.04 or later as the base image." >&2
    exit 1
fi
if ! python3 -I -c 'import ensurepip' 2> /dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-upgrade python3-venv
fi

# Students' code may run as the user nobody, who must be able to read the libraries.
umask 022
python3 -I -m venv "$root/venv"
"$root/venv/bin/python" -I -m pip install --no-cache-dir --requirement requirements.txt ./*.whl
"$root/venv/bin/python" -I -m grader.gradescope --check "$root"
