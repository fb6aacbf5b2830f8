"""From a query to a packet of memories."""
