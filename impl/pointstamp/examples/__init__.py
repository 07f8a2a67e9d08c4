"""The bundled examples. `pointstamp run NAME` runs one, and bare `pointstamp check` checks all."""

EXAMPLES = {
    "wordcount": "pointstamp.examples.wordcount",
    "wordcount-rows": "pointstamp.examples.wordcount_rows",
    "distinct-count": "pointstamp.examples.distinct_count",
    "even-min": "pointstamp.examples.even_min",
    "components": "pointstamp.examples.components",
    "scc": "pointstamp.examples.scc",
    "pagerank": "pointstamp.examples.pagerank",
    "bfs": "pointstamp.examples.bfs",
    "shortest-paths": "pointstamp.examples.shortest_paths",
    "happy-numbers": "pointstamp.examples.happy_numbers",
    "incremental-components": "pointstamp.examples.incremental_components",
    "mentions": "pointstamp.examples.mentions",
    "logistic-regression": "pointstamp.examples.logistic_regression",
    "k-exposure": "pointstamp.examples.k_exposure",
    "zeitgeist": "pointstamp.examples.zeitgeist",
    "window": "pointstamp.examples.window",
    "market-maker": "market_maker.brooklet",
    "linear-road": "linear_road.cql",
    "web-log-cql": "web_log.cql",
    "web-log": "web_log.szl",
}
