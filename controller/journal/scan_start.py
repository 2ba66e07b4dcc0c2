"""What an attempt's record shows of a scan that sends no pulse, one, or several for each volume."""

from controller.bus.messages.inputs import ScanStarted
from controller.journal.attempt import Attempt
from devices.scanner.early_edge import USB_SLACK_S
from devices.scanner.kind_audits import audit_trigger, shortfall


def start_command(attempt: Attempt) -> ScanStarted | None:
    """The computer's command that started the scan, if it sent one."""
    return next((event for event in attempt.others if isinstance(event, ScanStarted)), None)


def start_doubts(attempt: Attempt) -> list[str]:
    """Why time zero may be wrong, in a scan of which only the start is known."""
    start, command = attempt.start, start_command(attempt)
    if start.scan.pulses == "none" and command and command.took_s > USB_SLACK_S:
        return [
            f"Time zero is uncertain: the start command took {command.took_s:.2f} s to send, "
            "so the scan may have begun that much later."
        ]
    times = _since_arming(attempt)
    return audit_trigger(times).problems if start.scan.pulses == "first" and times else []


def miscount(attempt: Attempt) -> list[str]:
    """How a completed scan's pulses fell short, if it sends several for each volume."""
    start, each = attempt.start, attempt.start.scan.pulses_per_volume
    if each == 1 or not attempt.is_whole:
        return []
    return shortfall(len(_since_arming(attempt)), start.volumes, start.skip_pulses, each)


def _since_arming(attempt: Attempt) -> list[float]:
    return sorted(t for t in attempt.pulses if attempt.armed and t >= attempt.armed.t)
