"""DeltaCore beside other local stores of memory."""
