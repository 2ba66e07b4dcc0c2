"""Does to another process's Windows terminal what its user would.

    terminal.py PID type|ctrl-c|ctrl-break|close [LINE TO TYPE]

It is a program of its own, since a process can be attached to only one terminal.
"""

import ctypes
import os
import signal
import struct
import sys
import time
from ctypes.wintypes import DWORD, HANDLE

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_KERNEL.OpenProcess.restype = _KERNEL.CreateRemoteThread.restype = HANDLE
_KERNEL.CreateFileW.restype = HANDLE
_EVENTS = {"ctrl-break": 1, "close": 2}
_CLOSE_LIMIT_MS = 5000
_ALL_ACCESS, _READ_WRITE, _SHARED, _EXISTING = 0x1FFFFF, 0xC0000000, 3, 3


def _check(succeeded: object) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())


def type_line(text: str) -> None:
    keyboard = HANDLE(_KERNEL.CreateFileW("CONIN$", _READ_WRITE, _SHARED, None, _EXISTING, 0, None))
    for letter in text + "\r":
        key_down = struct.pack("HiHHHHI", 1, True, 1, ord(letter.upper()), 0, ord(letter), 0)
        _check(_KERNEL.WriteConsoleInputW(keyboard, key_down, 1, ctypes.byref(DWORD())))


def deliver(event: int, oldest: int) -> None:
    """Do as Windows does on Ctrl-Break or a closed window. Wine 8 runs no handler for either.

    Each attached process in turn, the newest first, gets a thread that runs its handlers. After a
    close it is ended when they return, or after 5 s. Microsoft's terminal project describes this
    in "Console Control Events".
    """
    pids = (DWORD * 64)()
    attached = pids[: _KERNEL.GetConsoleProcessList(pids, len(pids))]
    for pid in [*(pid for pid in attached if pid not in (os.getpid(), oldest)), oldest]:
        if address := _KERNEL.OpenProcess(_ALL_ACCESS, False, pid):
            process, routine, argument = HANDLE(address), _KERNEL.CtrlRoutine, HANDLE(event)
            if thread := _KERNEL.CreateRemoteThread(process, None, 0, routine, argument, 0, None):
                _KERNEL.WaitForSingleObject(HANDLE(thread), _CLOSE_LIMIT_MS)
            if event == _EVENTS["close"]:
                _KERNEL.TerminateProcess(process, 1)


def main(pid: int, action: str, text: str = "") -> None:
    _KERNEL.FreeConsole()
    _check(_KERNEL.AttachConsole(pid))
    if action == "ctrl-c":
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the key reaches this process too
        _check(_KERNEL.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0))
        time.sleep(2 if text else 0)  # for the key to be heard first
    elif action != "type":
        deliver(_EVENTS[action], pid)
    if text:
        type_line(text)


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
