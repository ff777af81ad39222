"""The JSON API: one more door to the same functions as the commands and the pages."""
