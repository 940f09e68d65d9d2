PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin
INSTALLED := .venv/installed
IN_PARALLEL := --numprocesses logical --maxprocesses 4 --dist worksteal

.PHONY: demo test kernels test-embedded test-spark test-all test-platforms lint docs dist bench

demo: $(INSTALLED)
	@mkdir -p demo
	$(BIN)/justlearned simulate demo/log.txt --students 300 --experiment between --treatment-effect 0.5 --replace
	$(BIN)/justlearned run demo/log.txt --out demo/results --set input.keep=Class --replace
	$(BIN)/justlearned contrast demo/results --by condition
	$(BIN)/justlearned report demo/results --html demo/report.html --student-ids

# pyspark cannot hold both engines at once, so each has a process. `make -j test` runs them together.
test: lint test-embedded test-spark

# A small run first, or every test process would compile the same kernels side by side.
kernels: $(INSTALLED)
	@rm -rf build/kernels && mkdir -p build/kernels
	$(BIN)/justlearned simulate build/kernels/log.txt --students 20 >/dev/null
	$(BIN)/justlearned run build/kernels/log.txt --out build/kernels/out >/dev/null

test-embedded: kernels
	$(BIN)/pytest $(IN_PARALLEL)

# Without Java, these are skipped.
test-spark: kernels
	$(BIN)/pytest --engine spark -m "(needs_spark or on_both) and not (slow or slow_on_spark)"

test-all: lint
	$(BIN)/pytest $(IN_PARALLEL) -m "" --ignore tests/platforms
	$(BIN)/pytest --engine spark -m "needs_spark or on_both" --ignore tests/platforms

test-platforms: dist .venv-floor/installed
	$(BIN)/pytest -m "" --engine spark tests/platforms

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

bench: $(INSTALLED)
	$(BIN)/python tests/benchmarks/bench.py $(ONLY)

# Build this where Python's version and the processor match the cluster's.
dist: $(INSTALLED)
	rm -rf build dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/pip install --quiet --target dist/environment dist/*.whl
	tar -cf - -C dist/environment . | gzip -1 > dist/environment.tar.gz
	mkdir dist/jars
	cp $$($(BIN)/python -c "from justlearned.engines.spark.session import spark_session; \
	    print(spark_session().conf.get('spark.jars').replace('file://', '').replace(',', ' '))") dist/jars

$(INSTALLED): setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@

# The versions of Databricks 17.3 LTS. FLOOR_PYTHON must be Python 3.12. Its Spark does not start
# on Java 25, so set FLOOR_JAVA_HOME to Java 17 or 21 if that is not the default.
FLOOR_PYTHON ?= python3.12
.venv-floor/installed: setup.py
	$(FLOOR_PYTHON) -m venv .venv-floor
	.venv-floor/bin/pip install --quiet --editable . pyspark==4.0.1 delta-spark==4.0.1 \
	    pandas==2.2.3 numpy==2.1.3 pyarrow==19.0.1 scipy==1.15.1 pydantic==2.10.6 setuptools
	@touch $@
