"""`python killed_at.py N COMMAND...` runs a command, and dies by SIGKILL at its Nth moment.

The moments are the end of each stage, and the instant before each commit. Start it in a session
of its own, since it takes its whole process group with it.
"""

import os
import signal
import sys
from contextlib import contextmanager
from itertools import count

from justlearned.cli import main
from justlearned.engines.embedded.tables import LocalTable
from justlearned.engines.spark.tables import PathTable
from justlearned.pipeline.job import Job
from justlearned.tables import publishing

moments, stage = count(), Job.stage


def pass_a_moment():
    if next(moments) == int(sys.argv[1]):
        os.killpg(0, signal.SIGKILL)


def after_a_moment(commit):
    return lambda *arguments, **options: pass_a_moment() or commit(*arguments, **options)


@contextmanager
def stage_then_a_moment(self, name):
    with stage(self, name):
        yield
    if name != "publish":
        pass_a_moment()


publishing._AT_ONCE = 1
Job.stage = stage_then_a_moment
for table in (LocalTable, PathTable):
    table.write, table.touch = after_a_moment(table.write), after_a_moment(table.touch)
main(sys.argv[2:])
