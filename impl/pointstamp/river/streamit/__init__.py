"""StreamIt: filters with fixed rates, composed in pipelines, split-joins and feedback loops."""
