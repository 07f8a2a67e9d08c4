"""DuckDB, in one process. -w sets its threads."""

import duckdb
import harness
from harness import Context


def _export(ctx: Context, query: str, source: str) -> None:
    db = duckdb.connect(config={"threads": ctx.threads, "autoinstall_known_extensions": False})
    db.execute("set enable_progress_bar = false")
    result = db.sql(query, params=[str(ctx.inputs / source)])
    result.write_csv(str(ctx.scratch / "part_0"), header=False)


def wordcount(ctx: Context) -> None:
    query = """select word, count(*) from (
        select unnest(string_split(line, ' ')) as word
        from read_csv(?, columns = {line: 'varchar'}, header = false, auto_detect = false)
    ) group by word"""
    _export(ctx, query, "words.txt")


def window(ctx: Context) -> None:
    start = f"ts_ms - ts_ms % {harness.WINDOW_MS}"
    query = f"""select key, start, start + {harness.WINDOW_MS}, count(*), sum(value)
        from (select key, {start} as start, value from read_csv(?)) group by key, start"""
    _export(ctx, query, "events.csv")


if __name__ == "__main__":
    harness.main("duckdb", {"wordcount": wordcount, "window": window})
