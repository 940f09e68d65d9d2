#!/bin/sh
# Builds pyBKT with its C++ kernel in .venv-pybkt. Its wheel is pure Python, and no fair peer.
# Needs a C++ compiler with OpenMP, and Python's headers.
set -eu
cd "$(dirname "$0")/../.."
python=.venv-pybkt/bin/python
is_compiled='import pyBKT.fit.E_step as step; assert not step.__file__.endswith(".py")'

if ! "$python" -c "$is_compiled" 2>/dev/null; then
    .venv/bin/python -m venv .venv-pybkt
    "$python" -m pip install --quiet setuptools wheel requests "pandas<3" scikit-learn==1.7.2
    "$python" -m pip install --quiet --no-build-isolation --no-binary pyBKT pyBKT==1.4.3
    "$python" -c "$is_compiled"
fi
