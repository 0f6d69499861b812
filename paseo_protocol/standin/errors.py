"""How a handler fails its request."""


class RequestError(Exception):
    """Raised by a handler, it is answered as an `rpc_error` with this code."""

    def __init__(self, message: str, code: str = "handler_error") -> None:
        super().__init__(message)
        self.code = code
