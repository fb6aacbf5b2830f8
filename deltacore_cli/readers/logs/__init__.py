"""What programs write to their logs: the time, level and message of a line, and traces over many lines."""
