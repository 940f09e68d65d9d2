"""spark-submit launcher for `justlearned validate`. See docs/clusters.md."""

import sys

from justlearned.cli import main

if __name__ == "__main__":
    main(["validate", *sys.argv[1:]])
