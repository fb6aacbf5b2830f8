"""What logs tell that they never told before, or far more often than before. It is read, and never stored."""
