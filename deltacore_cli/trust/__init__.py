"""Keeping poisoned input and credentials out of memory."""
