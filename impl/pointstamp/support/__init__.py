"""Small functions that the core and the libraries both need. They import nothing else of ours."""
