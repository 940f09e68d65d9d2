"""spark-submit launcher for `justlearned erase`. See docs/clusters.md."""

import sys

from justlearned.cli import main

if __name__ == "__main__":
    main(["erase", *sys.argv[1:]])
