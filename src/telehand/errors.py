"""The two kinds of failure that are not bugs."""


class UserError(Exception):
    """Something the user can fix. The message names the cause and the fix, and is shown with no traceback."""


class BadMessage(Exception):
    """A peer sent something that the protocol does not allow. The receiver reports it and carries on."""
