"""spark-submit launcher for `justlearned export`. See docs/clusters.md."""

import sys

from justlearned.cli import main

if __name__ == "__main__":
    main(["export", *sys.argv[1:]])
