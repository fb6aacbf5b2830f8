"""Claude Code's hooks: reading a request, what is stored of it, and what is said back."""
