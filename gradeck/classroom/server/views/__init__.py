"""The server's addresses, one blueprint a file."""
