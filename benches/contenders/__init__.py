"""scantly's models and their peers, one to a file."""
