"""Dialogues, their documents, and the test items that systems answer."""
