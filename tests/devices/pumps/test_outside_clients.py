"""Other people's unmodified clients drive our emulators over a pty."""

import asyncio
import sys
import threading
from datetime import timedelta

import pytest
from pytest import approx

from devices.clock import RealClock
from devices.outlets import open_outlet
from devices.pumps.chain import Chain
from devices.pumps.new_era.emulator import NewEraEmulator
from devices.pumps.ultra.emulator import UltraEmulator

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")


@pytest.fixture
def talk():
    """Runs a client against an emulator. Neither client has a time-out, so this has one."""

    def run(emulator, client):
        clock, outcome = RealClock(), []
        outlet = open_outlet(clock)
        clock.spawn(Chain(clock, outlet, [emulator]).serve, "pump")

        def guarded():
            try:
                outcome.append(client(outlet.name))
            except BaseException as error:
                outcome.append(error)

        thread = threading.Thread(target=guarded, daemon=True)
        with clock.blocking():
            thread.start()
            thread.join(60)
        outlet.close()
        assert outcome, "The client hangs."
        if outcome[0]:
            raise outcome[0]

    return run


@pytest.mark.parametrize("left_in_safe_mode", [False, True])
@pytest.mark.parametrize(("watchdog_s", "address"), [(0, 0), (30, 7)], ids=["basic", "safe"])
def test_nesp_lib(talk, watchdog_s, address, left_in_safe_mode):
    nesp = pytest.importorskip("nesp_lib")
    emulator = NewEraEmulator(address)
    emulator.watchdog_s = 60 * left_in_safe_mode

    def client(name):
        with nesp.Port(name, 19200) as port:
            pump = nesp.Pump(port, address, model_number=1000, safe_mode_timeout_s=watchdog_s)
            assert pump.safe_mode_timeout_s == watchdog_s
            pump.syringe_diameter_mm = 26.59
            pump.pumping_direction = nesp.PumpingDirection.INFUSE
            pump.pumping_volume_ml, pump.pumping_rate_ml_per_min = 0.05, 25.0
            assert (pump.pumping_volume_ml, pump.pumping_rate_ml_per_min) == (0.05, 25)
            assert pump.syringe_diameter_mm == 26.59
            with pytest.raises(ValueError, match="rate invalid"):
                pump.pumping_rate_ml_per_min = 60.0
            pump.run()
            pump.pumping_direction = nesp.PumpingDirection.WITHDRAW
            pump.run()
            assert (pump.volume_infused_ml, pump.volume_withdrawn_ml) == (0.05, 0.05)
            pump.volume_infused_clear()
            assert pump.volume_infused_ml == 0
            pump.run_purge()
            assert pump.status == nesp.Status.PURGING
            pump.stop()
            pump.safe_mode_timeout_s = 0

    talk(emulator, client)
    assert [stroke.travel_ml for stroke in emulator.motor.strokes[:2]] == approx([0.05, -0.05])


def test_python_syringe_pump(talk):
    library = pytest.importorskip("syringe_pump")
    aioserial, amount = pytest.importorskip("aioserial"), library.Quantity
    emulator = UltraEmulator()

    async def client(name):
        with aioserial.AioSerial(name, 115200) as port:
            async with library.Pump(serial=port) as pump:
                assert (await pump.version()).address == 0
                assert "qs iw" in await pump.get_mode()
                await pump.set_force(40)
                assert await pump.get_force() == 40
                maker = library.Manufacturer.BECTON_DICKINSON_PLASTI_PAK
                await pump.syringe.set_manufacturer(maker, amount("60 ml"))
                assert (await pump.syringe.get_manufacturer())[1] == approx(0.06)
                await pump.syringe.set_diameter(26.59)
                assert await pump.syringe.get_diameter() == approx(0.02659)
                assert (await pump.infusion_rate.get_limits())[1] == approx(0.0883, abs=1e-4)
                await pump.infusion_rate.set_ramp(amount("1 ml/min"), amount("2 ml/min"), 5)
                assert (await pump.infusion_rate.get_ramp()).duration == 5
                await pump.target_time.set(timedelta(minutes=90))
                assert await pump.target_time.get() == timedelta(minutes=90)
                await pump.target_time.clear()
                with pytest.raises(ValueError, match="out of range"):
                    await pump.target_volume.set(amount("2 l"))
                for _ in range(2):
                    await pump.infusion_volume.clear()
                    await pump.infusion_rate.set(amount("25 ml/min"))
                    await pump.target_volume.set(amount("50 ul"))
                    await pump.run()
                    while await pump.infusion_volume.get() != approx(50e-6, rel=1e-9):
                        await asyncio.sleep(0.02)

    talk(emulator, lambda name: asyncio.run(client(name)))
    assert [stroke.travel_ml for stroke in emulator.motor.strokes] == approx([0.05, 0.05])
