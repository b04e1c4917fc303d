# Sourced by the other scripts: installs the checkout into .venv, with the extras given, and activates that.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

[[ -x .venv/bin/pip ]] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
echo "Installing mpimutsel[$1] into .venv"
pip install --quiet --disable-pip-version-check --editable ".[$1]"
