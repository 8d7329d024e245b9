class UserError(Exception):
    """Something the user can put right. It is shown as one message, with no traceback."""


class OutageError(UserError):
    """Something outside this machine cannot be used for now. A load goes on without it."""


class RepairedError(UserError):
    """The warehouse turned out to be damaged and has been repaired, so another try will work."""
