"""Central differences of a forward pass."""
