from pointstamp.warp.fdb.database import Database


def rows_of(database, condition=None, schema=None, use_indices=True, sample=1.0, statistics=None):
    if not isinstance(database, Database):
        database = Database.open(database)
    schema = database.schema if schema is None else schema
    rows = []
    for shard in database.shards(condition if use_indices else None, sample):
        for batch in database.read(shard, condition, schema, use_indices, statistics):
            assert batch.schema == schema
            rows += batch.to_pylist()
    return rows


def by_id(database, *arguments, **options):
    return sorted(rows_of(database, *arguments, **options), key=lambda row: row["id"])


def ids_of(database, *arguments, **options):
    return [row["id"] for row in by_id(database, *arguments, **options)]
