"""Handing work in: what is packed, and how it reaches a class server."""
