"""spark-submit launcher for `justlearned kc-models`. See docs/clusters.md."""

import sys

from justlearned.cli import main

if __name__ == "__main__":
    main(["kc-models", *sys.argv[1:]])
