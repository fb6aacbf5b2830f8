"""Judging an action before it is taken."""
