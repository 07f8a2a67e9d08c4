"""One optimiser for all the languages. It knows only what the annotations say."""
