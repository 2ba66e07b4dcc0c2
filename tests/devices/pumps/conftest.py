import pytest

from devices.cable import Cable
from devices.clock import sleep
from devices.pumps.chain import Chain
from devices.pumps.families import FAMILIES
from devices.pumps.motor import Motor
from devices.pumps.new_era.wire import safe_frame

DIAMETER_MM = 26.59


class Bench:
    """Real drivers on one cable to their emulators. The first address is the pump under test."""

    def __init__(self, clock, kind, addresses, emulator=None):
        self.clock, self.kind, self.family = clock, kind, FAMILIES[kind]
        self.address = addresses[0]
        emulator = self.family.models.get(emulator, emulator)  # a model's name, or a class
        self.cable = Cable(clock, "the bench", self.family.framing.baud)
        self.emulators = [(emulator or self.family.emulator)(a, Motor()) for a in addresses]
        self.chain = Chain(clock, self.cable.device, self.emulators)
        clock.spawn(self.chain.serve, "pumps")
        self.sent = []  # (time, bytes), of every write
        self.mangle = lambda data: data  # what the line does to commands
        self.port = self.reopen()
        self.pumps = [self.family.driver(clock, self.port, address) for address in addresses]
        self.pump, self.emulator = self.pumps[0], self.emulators[0]
        self.motor = self.emulator.motor

    def reopen(self):
        port = self.cable.plug()
        write = port.write

        def record(data):
            self.sent.append((self.clock.now(), data))
            write(self.mangle(data))

        port.write = record
        return port

    def connect(self):
        for pump in self.pumps:
            pump.connect(DIAMETER_MM)
        return self

    def wait(self, duration_s):
        sleep(self.clock, duration_s)

    def finish(self, pump=None):
        deadline = self.clock.now() + 100
        while (reading := (pump or self.pump).read()).running:
            assert self.clock.now() < deadline, "The pump runs without end."
            self.wait(0.1)
        return reading

    def dose(self, volume_ml=0.75, rate_ml_min=25, pump=None):
        pump = pump or self.pump
        pump.load(volume_ml, rate_ml_min)
        pump.start()
        return self.finish(pump)

    def pumped(self):
        """The motor's own record, in ml a stroke."""
        assert not self.motor.running
        return [round(stroke.liquid_ml, 6) for stroke in self.motor.strokes]

    def tell(self, *commands):
        """Another program talks to the pump under test."""
        prefix = f"{self.address} " if self.address else ""
        prefix = prefix.strip() if self.kind == "ultra" else prefix
        for command in commands:
            line = f"{prefix}{command}".encode()
            packet = safe_frame(line) if self.kind.startswith("new-era") else line + b"\r"
            self.emulator.exchange(packet, self.clock.now())
            if command.startswith("load"):
                self.wait(0.2)

    def tamper_once(self, change):
        def tamper(reply):
            self.chain.tamper = None
            return change(reply)

        self.chain.tamper = tamper


@pytest.fixture
def make_bench(clock):
    return lambda kind, addresses=(0,), emulator=None: Bench(clock, kind, addresses, emulator)


# The models that are driven differently. Those that must be refused are in test_models.py.
VARIANTS = [
    ("new-era", (0,), "old-firmware"),
    ("ultra", (0,), "in-method"),
    ("chemyx", (1, 2), "dual"),
]


@pytest.fixture(
    params=[(kind, addresses, None) for kind in FAMILIES for addresses in ((0,), (2, 1))]
    + VARIANTS,
    ids=lambda param: f"{param[0]}-{param[2] or ('chained' if param[1][0] else 'alone')}",
)
def bench(request, make_bench):
    """Every family, alone and beside a neighbour that must never move."""
    made = make_bench(*request.param)
    yield made
    assert not any(emulator.motor.starts for emulator in made.emulators[1:])
