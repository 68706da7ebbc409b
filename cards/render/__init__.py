"""Turns a card's blocks into safe HTML."""
