"""The live detector's rate on a plain log whose first student is the longest: LOG RESULTS."""

import sys
import time

import pandas as pd

import justlearned

rows = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False).to_dict("records")
detector = justlearned.LiveDetector.load(sys.argv[2])
detector.observe(rows[0] | {"student_id": "warming up"})


def speed(part):
    started = time.perf_counter()
    for row in part:
        detector.observe(row)
    return f"{len(part) / (time.perf_counter() - started):,.0f}"


longest = [row for row in rows if row["student_id"] == rows[0]["student_id"]]
first, _, last = speed(longest[:3000]), speed(longest[3000:-3000]), speed(longest[-3000:])
print(f"* live actions a second: {speed(rows[len(longest) :])} (target: 2/3 of 0.1.0's)")
print(f"* one student's first and last 3,000 of {len(longest):,}: {first} and {last}")
print(f"* a usual student's state: {len(detector.save(rows[-1]['student_id'])):,} bytes")
