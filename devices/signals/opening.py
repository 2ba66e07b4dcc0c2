"""Opening the source that a signal's table names. A new kind of source is added here."""

from collections.abc import Callable

from devices.clock import Clock
from devices.lsl import load_lsl
from devices.ports import PortOpener
from devices.signals.inlet import Inlet
from devices.signals.lines import NumberLines
from devices.signals.settings import SignalInput
from devices.signals.source import SampleSource

FIRST_SAMPLE_S = 3.0  # an Arduino restarts for about 2 s when its port is opened


def opener(clock: Clock, signal: SignalInput, open_port: PortOpener) -> Callable[[], SampleSource]:
    """A call that opens the signal's device, or opens it again. That raises `ExplainedError`."""
    host = None  # so that a stream that is lost is never replaced by another room's

    def open_source() -> SampleSource:
        nonlocal host
        if signal.source == "serial":
            return NumberLines(clock, open_port(signal.port, signal.framing))
        inlet = Inlet(clock, load_lsl(signal.network), signal.stream, host)
        host = inlet.host
        return inlet

    return open_source
