"""WarpFlow: indexed queries over data in space and time."""

try:
    from pointstamp.warp.display.maps import Map
    from pointstamp.warp.engines.batch import Beam
    from pointstamp.warp.engines.control import QueryCancelledError, QueryTimeoutError
    from pointstamp.warp.fdb.ingest import ingest
    from pointstamp.warp.fdb.writing import compact
    from pointstamp.warp.results import Query, Result
    from pointstamp.warp.session import Session
    from pointstamp.warp.statistics import Statistics
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"WarpFlow needs {error.name}, which is in an extra: pip install 'pointstamp[warp]'",
        name=error.name,
    ) from None

__all__ = [
    "Beam",
    "Map",
    "Query",
    "QueryCancelledError",
    "QueryTimeoutError",
    "Result",
    "Session",
    "Statistics",
    "compact",
    "ingest",
]
