"""spark-submit launcher for `justlearned contrast`. See docs/clusters.md."""

import sys

from justlearned.cli import main

if __name__ == "__main__":
    main(["contrast", *sys.argv[1:]])
