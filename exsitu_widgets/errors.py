"""The one exception that is meant for users' eyes."""


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause and the remedy."""
