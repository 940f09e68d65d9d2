"""The one error that users are meant to read."""


class JustLearnedError(Exception):
    """A problem that the user can fix. The message gives the cause and the remedy."""
