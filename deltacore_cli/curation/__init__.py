"""What a caller tells the memory about itself: rewards, verdicts, aliases and written schemas."""
