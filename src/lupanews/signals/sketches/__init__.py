"""Summaries of a stream in bounded memory. They know nothing of Redis or of the clock."""
