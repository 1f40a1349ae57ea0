"""The package's own exceptions."""


class StateError(ValueError):
    """A stored state is damaged, impossible, foreign, or from a newer release."""


class InputError(ValueError):
    """A data file is wrong or ambiguous. The message names the file, line, column and cell."""
