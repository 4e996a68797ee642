"""Text from files that do not say which encoding they have."""

#: A name is too short to choose among every encoding, so these are the ones in wide use.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16"),
    *("cp1252", "cp1251", "cp932", "gb18030", "big5", "cp949"),
)


def decoded(data: bytes) -> str:
    """The more text there is, the surer the result, so give all of a file's text at once.

    >>> decoded(b"Basse \\xe0 pied")
    'Basse à pied'
    """
    # UTF-16 can pass for ASCII, but for its zero bytes.
    if data.isascii() and b"\0" not in data:
        return data.decode("ascii")
    import chardet

    # Between spaces, a French à would count as a Russian word.
    found = chardet.detect(data.replace(b" ", b""), include_encodings=ENCODINGS)
    return data.decode(found["encoding"] or "utf-8", errors="replace")
