"""WarpFlow: indexed queries over data in space and time."""
