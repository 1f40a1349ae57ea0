"""Users' text on its way to a terminal or a page."""


def printable(text: str) -> str:
    """The text with control and other invisible characters written as escapes, so that it cannot act on a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
