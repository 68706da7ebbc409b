"""Checks gradients against central differences of their forward pass."""
