"""A coding agent's hooks: reading a request, what is stored of it, and what is said back."""

TIMEOUT = 5.0  # seconds, unless --timeout is given
PATIENCE_AT_START = 3  # times that, for a briefing, which no resident may be there yet to give
