"""What is computed on reading, from events and the journal. None of it waits for a sleep."""
