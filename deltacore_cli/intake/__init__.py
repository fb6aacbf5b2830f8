"""From bytes to committed events: read, normalise, admit, embed, commit."""
