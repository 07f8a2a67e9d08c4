"""FDb: sharded, column-first storage with indices."""
