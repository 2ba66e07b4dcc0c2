"""What drivers raise."""

from labfiles.errors import ExplainedError


class DeviceError(ExplainedError):
    """A device failed. The remedy is given where one is known."""


class PortError(DeviceError):
    """A port is missing, busy, unplugged or will not take a write."""
