"""spark-submit launcher for `justlearned report`. See docs/clusters.md."""

import sys

from justlearned.cli import main

if __name__ == "__main__":
    main(["report", *sys.argv[1:]])
