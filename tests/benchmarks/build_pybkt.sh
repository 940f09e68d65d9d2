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

# The compiled kernel gives every class the first class's values, so the variants' forward passes
# are checked against the pure one.
if [ ! -d .venv-pybkt/pure/pyBKT ]; then
    "$python" -m pip install --quiet --no-deps --no-cache-dir --only-binary pyBKT \
        --target .venv-pybkt/pure pyBKT==1.4.3 "numpy<2.4"  # it fails on 2.4
fi
