"""Reading a user's turn for what it tells an agent to do from now on. Pure functions of English text."""
