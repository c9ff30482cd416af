"""The local page on which a person answers a review's questions."""
