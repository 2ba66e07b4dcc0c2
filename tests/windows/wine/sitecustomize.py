"""Stands in for two calls that pyserial makes. Every Python under Wine 8 loads it."""

import ctypes

_ERROR_TIMEOUT = 1460
_find = ctypes.CDLL.__getitem__


def _find_or_stand_in(library, name):
    if name == "CM_MapCrToWin32Err":  # Wine lacks it, and the port listing binds it
        return lambda code, default: default
    function = _find(library, name)
    if name == "GetOverlappedResult":  # on Windows a read that times out succeeds, with no bytes
        function.errcheck = lambda ok, *_: ok or ctypes.GetLastError() == _ERROR_TIMEOUT
    return function


ctypes.CDLL.__getitem__ = _find_or_stand_in
