"""A name or a path, letter by letter."""

import unicodedata

from voice_assistant.text.language import language as load_language


def spelled(name: str, language: str = "en") -> str:
    """Text that a voice says as the characters of `name`, with its capitals and separators.

    It is a plain sentence, so it may go through `speakable` like any other.
    """
    spelling = load_language(language).spelling
    return ", ".join(_character(char, spelling) for char in unicodedata.normalize("NFC", name))


def _character(char: str, spelling: dict[str, str]) -> str:
    if char.isupper():
        return spelling["capital"].format(letter=spelling.get(char.lower(), char))
    if char in spelling:
        return spelling[char]
    if char.isalnum():
        # Voices say a lone capital by its name, but may take a small letter for a word.
        return char.upper() if char.isascii() else char
    return unicodedata.name(char, f"U+{ord(char):04X}").lower()
