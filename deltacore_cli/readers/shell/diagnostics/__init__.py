"""The lines of a program's output that say why it failed. `reading.read` picks among the kinds."""
