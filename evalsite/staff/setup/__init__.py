"""The guided set-up of a study, from a spreadsheet to its launch."""
