"""Tokens, vocabularies and documents. Nothing here needs torch."""
