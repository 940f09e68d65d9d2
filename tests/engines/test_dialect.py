"""What the embedded engine lets a user's SQL call gives what Spark gives."""

import re

import pandas as pd
import pytest

import justlearned
from engine_runs import embedded
from justlearned.engines.embedded.dialect import TESTED_FUNCTIONS
from justlearned.tables.exports import write_parquet
from justlearned.tables.queries import query

ROWS = """WITH t AS (SELECT student_id s, kc, int(step_number) n, correct c, p_j_label x,
    p_correct y, time, student_id || kc || lpad(string(opportunity), 4, '0') id
    FROM steps)"""
SCALARS = """abs(c - y); array_join(sort_array(array(s, kc)), '-'); array_contains(array(1, 2), n)
bigint(9 * y); int(-9 * y); double(n); cast(y AS int); try_cast(kc AS int); ceil(x); floor(-y)
char_length(kc); length(kc); coalesce(x, y); ifnull(x, 0.5); nvl(x, y); nullif(c, 0); isnull(x)
isnotnull(x); if(x > 0.1, 1, 0); concat(s, string(nullif(c, 0))); concat_ws(',', s, null, kc)
contains(kc, 'Add'); startswith(kc, 'A'); endswith(kc, 's'); instr(kc, 'a')
lower(kc); upper(kc); trim(' a '); ltrim(' a '); rtrim(' a '); substr(kc, -4, 2)
substring(kc, 0, 3); replace(kc, 'a'); split_part(kc, ' ', 2); size(split(kc, '[ a]'))
element_at(split(kc, ' '), -1); try_element_at(split(kc, ' '), 3); regexp_extract(s, '_0(.+)', 1)
regexp_replace(kc, '(a)', '$1$1'); sha2(s, 256); string(xxhash64(s, n)); date(time); to_date(time)
date_format(time, 'yyyy-MM-dd HH:mm EEE'); unix_seconds(date_trunc('week', time)); day(time)
dayofweek(time); hour(time); minute(time); month(time); year(time); weekofyear(time)
unix_seconds(to_timestamp('2024-01-31 14:05:00')); exp(y); ln(c); log(2, y); log10(y)
log2(c); sqrt(y); pow(y, 2); power(n, 0.5); sign(c - y); mod(-n, 3); pmod(-n, 3); round(y, 2)
round(n / 2); greatest(x, y); least(x, y); named_struct('a', n).a; n * 1.0 / 8 * 1d; kc LIKE '%s'
kc RLIKE '^A'; time > '2024-09-03'; n IN (1, 2); (n, c) = (c, n); n div 2"""
WINDOWS = """row_number(); rank(); dense_rank(); percent_rank(); cume_dist(); ntile(7); lag(x)
lead(x, 2, 0d); first_value(x); last_value(x); sum(c)"""
AGGREGATES = """avg(x); mean(c); count(x); count(DISTINCT s); count_if(x > 0.1); sum(c) / count(*)
min(x); max(s); min_by(n, id); max_by(x, id); median(n); percentile(x, 0.3); mode(c)
bool_and(c = 1)
bool_or(c = 1); corr(x, y); covar_pop(x, y); covar_samp(x, y); std(x); stddev(n); stddev_pop(x)
stddev_samp(x); var_pop(x); var_samp(x); variance(x); size(collect_list(x)); size(collect_set(n))"""


def listed(calls, after=""):
    return ", ".join(f"{it} {after} AS c{at}" for at, it in enumerate(re.split("; |\n", calls)))


QUERIES = [
    f"{ROWS} SELECT id, {listed(SCALARS)} FROM t ORDER BY id",
    f"{ROWS} SELECT id, {listed(WINDOWS, 'OVER (PARTITION BY kc ORDER BY id)')} FROM t ORDER BY id",
    f"{ROWS} SELECT kc, {listed(AGGREGATES)} FROM t GROUP BY kc ORDER BY kc",
    f"{ROWS} SELECT DISTINCT explode(split(kc, ' ')) AS word FROM t ORDER BY word",
]


def test_each_function_that_is_let_through_has_a_case_here():
    assert set(re.findall(r"([a-z]\w*)\(", "".join(QUERIES))) == TESTED_FUNCTIONS


@pytest.mark.needs_spark
@pytest.mark.slow
@pytest.mark.parametrize("text", QUERIES, ids=["scalars", "windows", "aggregates", "explode"])
def test_the_engines_give_the_same_answer(plain_run, tmp_path, text):
    write_parquet(query(justlearned.open_results(plain_run), text), tmp_path / "spark")
    embedded("sql", plain_run, text, "--parquet", tmp_path / "sail")
    sail, spark = (pd.read_parquet(tmp_path / name) for name in ("sail", "spark"))
    pd.testing.assert_frame_equal(sail, spark, check_dtype=False, rtol=1e-9)
