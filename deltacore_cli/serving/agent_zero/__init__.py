"""A plugin for Agent Zero. The files under plugin/ are written out, and run in the host, without this package."""
