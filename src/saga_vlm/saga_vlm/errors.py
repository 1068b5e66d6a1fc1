"""A reply that arrived and must not be acted on."""

from saga_core.errors import Code, SagaError


class UnusableReply(SagaError):
    """`raw` keeps what the model or its server said."""

    def __init__(self, reason: str, raw: str) -> None:
        super().__init__(reason, Code.NO_PLAN)
        self.raw = raw
