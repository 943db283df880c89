"""The one exception that the simulator raises."""


class SimError(Exception):
    """The fabric cannot be set up as asked. The message is meant for the user."""
