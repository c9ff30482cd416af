"""What both front doors share: the one fit, the search, and what a model remembers of its rows."""
