"""Ratings collected elsewhere: long and wide tables, and MTurk batch files."""
