"""What all our languages share: program text, parsing, and errors that point into the text."""
