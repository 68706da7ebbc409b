class UserError(Exception):
    """A failure that the user can fix. Its text is shown as it is, with no traceback."""
