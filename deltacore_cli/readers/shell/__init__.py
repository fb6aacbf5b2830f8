"""Scripts and what they print: whether a call succeeded (`outcome`), why not (`diagnostics/`), and what it did."""
