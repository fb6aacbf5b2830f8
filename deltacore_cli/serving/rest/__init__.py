"""The HTTP server. Only `tokens` can be imported without the extra `serve`."""
