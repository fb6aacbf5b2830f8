"""What people say of themselves, and which of it still holds. None of it waits for a sleep."""
