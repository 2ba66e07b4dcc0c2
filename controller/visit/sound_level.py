"""The operator's level check: play a sound between phases, and then confirm its level."""

from controller.bus.messages.base import SOUND
from controller.bus.messages.findings import Check
from controller.bus.messages.sound import LevelConfirmed, SoundOpened, SoundQueued
from controller.journal.history import History
from controller.outputs.sound import SoundRecord
from controller.rig.amplifier import note_set_for
from controller.visit.operator_text import typed_text
from controller.visit.state import VisitState
from labfiles.errors import Refused
from paradigms.walking.walk import Outline

_NOTICE_S = 0.2
_ANSWER_S = 3.0


def sound_device(opened: VisitState) -> SoundOpened | None:
    """The sound device that is open now."""
    if not opened.supervisor.working(SOUND):
        return None
    source = opened.supervisor.health[SOUND].source
    for event in reversed(opened.history.others):
        if isinstance(event, SoundOpened):
            return event if event.source == source and event.t >= opened.started_at else None
    return None


def confirmed_level(history: History, device: str) -> LevelConfirmed | None:
    """The latest level check, if it was made on this device."""
    latest = next((e for e in reversed(history.others) if isinstance(e, LevelConfirmed)), None)
    return latest if latest and latest.device == device else None


def sound_checks(opened: VisitState, phase: Outline | None) -> list[Check]:
    """The readiness list's findings about a sound device that works."""
    if not opened.supervisor.working(SOUND):
        return []
    # A phase with questions may play after other answers than the typical ones.
    plays = bool(phase and (phase.plays or phase.buttons or not phase.exact))
    if not (device := sound_device(opened)):  # its word comes by way of the journal
        return [Check("sound", "warn", "It is being opened.", "Wait.", step="wait", bars=plays)]
    level = confirmed_level(opened.history, device.device)
    if level and not (opened.is_stale(level) or opened.dial_moved):
        setting = f" Setting: {level.setting}" * bool(level.setting)
        message = f"The level on {device.device} was checked with {level.sound}.{setting}"
        return [Check("sound", "pass", message)]
    message = "The sound level has not been checked for this participant."
    message = "The check of the sound level is out of date." if level else message
    if level and opened.dial_moved:
        message = "The sound level has since been set for another visit."
    fix = "Turn the amplifier down, play a sound, and raise it until the level is right."
    return [Check("sound", "warn", message, fix, step="check_level", bars=plays)]


def play_sound(opened: VisitState, sound: str = "") -> str:
    """Play one of the visit's sounds to its end, by default the loudest. Returns its name."""
    opened.require_idle()
    supervisor, sounds, device = opened.supervisor, opened.history.of(SoundRecord), _device(opened)
    names = {name.casefold(): name for name in device.sounds}
    if not (name := names.get((sound.strip() or device.sounds[0]).casefold())):
        known = ", ".join(sorted(device.sounds))
        raise Refused(f"There is no sound '{sound}'.", f"The sounds are: {known:.500}.")
    if opened.dial_moved or not confirmed_level(opened.history, device.device):
        with opened.clock.blocking():  # the dial is moved even if no level is then confirmed
            note_set_for(opened.launch.state_folder, None)
    order = SoundQueued(f"check.{len(sounds)}", name, opened.clock.now() + _NOTICE_S)
    supervisor.emit(order)

    def record() -> SoundRecord:
        return sounds.get(order.id, SoundRecord())

    def over() -> bool:
        return bool(record().done) or not supervisor.working(SOUND)

    supervisor.wait(lambda: record().sent or over(), _ANSWER_S)
    if started := record().sent:
        supervisor.wait(over, started.length_s + _ANSWER_S)
    if not (ended := record().done):
        raise Refused(f"The sound device gave no account of {name}.", "Reconnect it.")
    if ended.outcome != "completed":
        raise Refused(f"The sound {name} was {ended.outcome}. {ended.reason}")
    return name


def heard(opened: VisitState) -> str | None:
    """The sound of the latest level check, if the open device has lately played it to its end."""
    if not (device := sound_device(opened)):
        return None
    history, launch = opened.history, opened.history.place_now().launch
    checks = [
        one
        for one in history.of(SoundRecord).values()
        if one.trial is None and (one.due or 0) > device.t and history.place_of(one).is_in(launch)
    ]
    if not (checks and checks[-1].outcome == "completed" and (asked := checks[-1].queued)):
        return None
    return None if opened.is_stale(asked) else asked.sound


def confirm_level(opened: VisitState, setting: str = "") -> None:
    """Note that the level is right. `setting` is what the amplifier or a meter shows."""
    opened.require_idle()
    device = _device(opened)
    if not (sound := heard(opened)):
        raise Refused("No sound has been played to its end.", "Play one, and ask the participant.")
    event = LevelConfirmed(device.device, sound, setting.strip() and typed_text(setting, "setting"))
    if not opened.supervisor.record(event):
        opened.history.others.remove(event)
        raise Refused("The journal did not take the level check.", "Try again.")
    with opened.clock.blocking():
        note_set_for(opened.launch.state_folder, opened.identity)
    opened.dial_moved = False


def _device(opened: VisitState) -> SoundOpened:
    if SOUND not in opened.launch.workers:
        raise Refused("This protocol plays no sound.")
    if not (device := sound_device(opened)):
        raise Refused("The sound device is not open.", "Reconnect it.")
    return device
