"""Corpus readers, dialogue models, training and decoding. Importing it does not load torch."""
