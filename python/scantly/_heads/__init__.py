"""Heads, which score rows against labels: their protocol, their registry, and a file for each."""
