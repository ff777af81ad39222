"""The statistics: NumPy in, dataclasses out. docs/statistics.md explains the methods."""
