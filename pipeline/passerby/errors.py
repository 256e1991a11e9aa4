"""The one error that is shown to users without a traceback."""


class InputError(ValueError):
    """Something that the user gave or set up cannot be used. The message is one line that names the cause."""
