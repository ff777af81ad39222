"""The automatic metrics of the first paper. Nothing here needs torch."""
