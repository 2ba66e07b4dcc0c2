"""What drivers raise."""


class DeviceError(Exception):
    """A device failed. The message names the cause and, where one is known, the remedy."""


class PortError(DeviceError):
    """A port is missing, busy, unplugged or will not take a write."""
