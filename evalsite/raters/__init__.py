"""Raters, the pools they belong to, and how a browser proves who it is."""
