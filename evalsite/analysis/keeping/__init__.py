"""Keep long work on studies out of the web's processes, and keep its results while they hold.

`work.py` runs a piece of work, in `child.py` if it is large. `results.py` keeps what it made under
the `fingerprint.py` of the data, so no change to a study needs to know that anything is kept.
"""
