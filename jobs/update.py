"""spark-submit launcher for `justlearned update`. See docs/clusters.md."""

import sys

from justlearned.cli import main

if __name__ == "__main__":
    main(["update", *sys.argv[1:]])
