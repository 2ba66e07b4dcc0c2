"""STOP. It imports little, so that `pavctl pump stop` can send it soon after it starts."""

import msgspec

from controller.bus.messages.base import Message

SECRET_BYTES = 32


class Stop(Message, tag="stop"):
    """The one order that needs no secret. With `reply_to`, the result is sent there too."""

    reason: str
    reply_to: str | None = None


def without_secret(message: Message) -> bytes:
    """How a program outside the launch sends STOP."""
    return b"-" * SECRET_BYTES + msgspec.json.encode(message)
