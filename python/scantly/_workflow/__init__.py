"""The jobs that the command does, from a `Dataset` to records.

Nothing here prints. Advice goes out as warnings or as returned notes, and names an option as
Python spells it. Import a job's own module: this one stays empty so that `--help` is quick.
"""
