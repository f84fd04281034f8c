"""Some RS-485 adapters hear what they send, and pass it on before the reply."""


class Echo:
    """The right reply to function 5 or 6 is the request itself, so other requests must show whether the line echoes."""

    def __init__(self) -> None:
        self.present: bool | None = None
        self._awaited = b""

    def expect(self, frame: bytes, *, same_as_reply: bool) -> None:
        self._awaited = frame if self.present or not same_as_reply else b""

    def remove_from(self, data: bytes) -> bytes:
        if self._awaited and self._awaited in data:
            data, self._awaited, self.present = data.replace(self._awaited, b"", 1), b"", True
        return data

    def may_be_arriving(self, data: bytes) -> bool:
        """The start of an echo can itself be a sound reply."""
        return self.present is not False and self._awaited.startswith(data)

    def note_reply(self) -> None:
        """To the request that was sent last."""
        if self._awaited and self.present is None:
            self.present = False
