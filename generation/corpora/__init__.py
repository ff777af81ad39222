"""Readers that turn corpus files into `Dialogue` records."""
