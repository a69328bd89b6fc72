"""Times grouped queries in DuckDB and Polars, on tables that each holds in memory in its own form.

The first argument names a file with a random word for each item, and then the f64 items. The others name the rows. It prints
the versions, and then each row with both times in microseconds and both results for the first group, after tabs.
"""

import sys

import duckdb
import numpy
import polars
from polars import col
from rows import microseconds

print(f"DuckDB {duckdb.__version__} and Polars {polars.__version__}")
words, items = numpy.split(numpy.fromfile(sys.argv[1], numpy.uint64), 2)


def sums(name):
    keys = words % numpy.uint64(name.split()[3])
    keys = keys * numpy.uint64(0x5851F42D4C957F2D) if "sparse" in name else keys.astype(numpy.uint32)
    columns = {"key": keys, "item": items.view(numpy.float64)}
    duckdb.sql("create or replace table t as select * from columns")
    query = polars.LazyFrame(columns).group_by("key").agg(col("item").sum().alias("result")).sort("key")
    return "select key, sum(item) as result from t group by key order by key", query


def pricing():
    def field(shift, count):
        return (words[: 1 << 23] >> numpy.uint64(shift)) % numpy.uint64(count)

    columns = {
        "quantity": numpy.where(field(8, 16) > 0, field(0, 50) + 1.0, numpy.nan),
        "price": field(23, 10_000_000) / 100,
        "discount": numpy.where(field(20, 8) > 0, field(12, 11) / 100, numpy.nan),
        "tax": field(30, 9) / 100,
        "flag": numpy.frombuffer(b"ANR", numpy.uint8)[field(36, 3)],
        "status": numpy.frombuffer(b"FO", numpy.uint8)[field(44, 2)],
        "shipped": (8036 + field(46, 2500)).astype(numpy.int32),
    }
    # DuckDB reads NumPy's NaNs as nulls.
    duckdb.sql("create or replace table t as select * from columns")
    sql = """
        select flag, status, sum(quantity), sum(price), sum(price * (1 - discount)),
            sum(price * (1 - discount) * (1 + tax)) as result, avg(quantity), avg(price), avg(discount), count(*)
        from t where shipped <= 10471 group by flag, status order by flag, status"""
    discounted = col("price") * (1 - col("discount"))
    lines = polars.DataFrame(columns, nan_to_null=True).lazy().filter(col("shipped") <= 10471)
    query = lines.group_by("flag", "status").agg(
        col("quantity", "price").sum(),
        discounted.sum().alias("discounted"),
        (discounted * (1 + col("tax"))).sum().alias("result"),
        col("quantity", "price", "discount").mean().name.prefix("mean "),
        polars.len(),
    )
    return sql, query.sort("flag", "status")


for name in sys.argv[2:]:
    sql, query = pricing() if name.startswith("pricing") else sums(name)
    by_duckdb = lambda: duckdb.sql(sql).fetchnumpy()
    by_polars = min(microseconds(lambda: query.collect(engine=engine)) for engine in ["in-memory", "streaming"])
    print(name, microseconds(by_duckdb), by_polars, by_duckdb()["result"][0], query.collect()["result"][0], sep="\t")
