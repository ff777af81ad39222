"""Checks on raters: making them, mixing them in, and the rules that they feed."""
