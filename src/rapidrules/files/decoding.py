"""A text file's bytes as text. The message of a `RulesError` follows the file's name."""

from rapidrules.errors import RulesError


def decoded(data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise RulesError(f"there is no encoding {encoding!r}. Try --encoding cp1252 or utf-16.") from None
    except UnicodeError:
        raise not_encoded(encoding) from None
    if "\0" in text[:2]:  # UTF-16 with no byte-order mark is often valid UTF-8
        raise not_encoded(encoding)
    return text


def not_encoded(encoding: str) -> RulesError:
    return RulesError(
        f"it is not {encoding} text. Name its encoding with --encoding, such as cp1252 or utf-16."
    )
