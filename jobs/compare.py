"""spark-submit launcher for `justlearned compare`. See docs/clusters.md."""

import sys

from justlearned.cli import main

if __name__ == "__main__":
    main(["compare", *sys.argv[1:]])
