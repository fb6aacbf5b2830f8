"""The sleep cycle: traits for each segment, knowledge from the traits, and the upkeep of vectors and tiers."""
