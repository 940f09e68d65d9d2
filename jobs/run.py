"""spark-submit launcher for `justlearned run`. See docs/clusters.md."""

import sys

from justlearned.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
