"""What the library raises and warns with."""


class RulesError(ValueError):
    """A mistake in the user's input. The message is one line: the cause and the way out."""


class RulesWarning(UserWarning):
    """Something about the data or the model that the user should know."""
