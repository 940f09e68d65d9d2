from pathlib import Path

from setuptools import find_packages, setup

# Clusters bring their own Spark, and installing another breaks a Databricks session.
# Sail refuses pyspark 4.3, and delta-spark 4.5 found no jar for an earlier one.
SPARK = ["pyspark[connect]>=4.0.1,<4.3", "delta-spark>=4.0.0,<4.5"]
SAIL = ["pysail>=0.7.2,<0.8", "psutil>=6"]

setup(
    name="justlearned",
    version="0.2.0",
    description="Find the moments at which students learn, from tutor logs",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    # Databricks' LTS runtimes have 3.12. Sail and pandas 2 have no build for 3.15.
    python_requires=">=3.12,<3.15",
    package_dir={"": "lib"},
    packages=find_packages("lib"),
    package_data={"": ["*.toml", "templates/*", "py.typed"]},
    # Lower bounds stay at or under Databricks 17.3 LTS, so pip keeps the runtime's packages.
    install_requires=[
        "deltalake>=1.8",
        "jinja2>=3.1",
        "markupsafe>=2.1",
        "matplotlib>=3.8",
        "numba>=0.61,<0.69",
        # Later ones have no wheels for Intel Macs.
        "numba<0.63; sys_platform == 'darwin' and platform_machine == 'x86_64'",
        "numpy>=2.0",
        "pandas>=2.2,<3",  # pyspark does not support 3, and fails on its text columns
        "psutil>=5.9",
        "pyarrow>=19",
        "pydantic>=2.8",
        "python-calamine>=0.12",
        "scipy>=1.13",
        "threadpoolctl>=3.1",
        "xlsxwriter>=3.2",
    ],
    extras_require={
        # These two each bring a `pyspark` package, so install only one of them.
        "embedded": [*SAIL, "pyspark-client>=4.2,<4.3"],
        "spark": [*SAIL, *SPARK],
        "dev": [
            *SPARK,
            *SAIL,
            "databricks-bundles",
            "duckdb",
            "hypothesis",
            "import-linter",
            "ipykernel",
            "mypy",
            "nbclient",
            "openpyxl",
            "pandas-stubs<3",
            "playwright",
            "pytest",
            "pytest-xdist",
            "pyyaml",
            "ruff",
            "scikit-learn",
            "types-psutil",
        ],
    },
    entry_points={"console_scripts": ["justlearned = justlearned.cli:main"]},
)
