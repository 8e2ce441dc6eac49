#!/bin/sh
# Becomes bin/assay. It takes $ASSAY_PYTHON, else the .venv that scripts/run has made, else python3.
bin=$(dirname "$(realpath "$0")")
scripts=$bin/../share/assay/scripts
python=$scripts/../.venv/bin/python3
[ -x "$python" ] && python=$(cd -P "$scripts/.." && pwd)/.venv/bin/python3 || python=python3
ASSAY_BIN=$bin exec "${ASSAY_PYTHON:-$python}" -B -X utf8 "$scripts/assay_main.py" "$@"
