"""All that a page may ask for. On the wire: `{"do": "prime", "line": "juice"}`."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

WHY_STOP = "pressed on the console"
Typed = Annotated[str, Meta(max_length=200)]  # as the operator typed it, numbers too


class Command(Struct, tag_field="do", forbid_unknown_fields=True, frozen=True):
    # What the page shows meanwhile. Commands that have this run one at a time.
    doing: ClassVar[str] = ""


class Stop(Command, tag="stop", frozen=True):
    pass


class Check(Command, tag="check", frozen=True):
    doing = "Checking the rig"


class Open(Command, tag="open", frozen=True):
    doing = "Preparing the visit"
    subject: Typed
    protocol: str | None = None  # the first on offer
    anew: bool = False  # replaces the settings of a visit that was set up, and never begun
    session: Typed | None = None  # blank in a study without sessions
    same_person: bool = False  # with `anew`: they keep their lines, totals and levels


class Resume(Command, tag="resume", frozen=True):
    doing = "Preparing the visit"
    subject: Typed
    session: Typed | None = None  # both are needed only to tell a person's visits apart
    task: Typed | None = None


class Close(Command, tag="close", frozen=True):
    doing = "Closing the visit"


class Export(Command, tag="export", frozen=True):
    doing = "Exporting"


class Begin(Command, tag="begin", frozen=True):
    doing = "Getting ready"
    turn: str  # from the view, so that a second click or page cannot start a further phase
    choice: Literal["repeat", "continue", "skip", "keep"] = "continue"


class Redo(Command, tag="redo", frozen=True):
    """Also puts back a phase that was left out."""

    doing = "Noting the decision"
    phase: int  # its index in the view's `phases`
    reason: str


class LeaveOut(Command, tag="leave_out", frozen=True):
    doing = "Noting the decision"
    phase: int
    reason: str


class LeaveOutRuns(Command, tag="leave_out_runs", frozen=True):
    """Leaves out the view's `remaining_runs`."""

    doing = "Noting the decision"
    reason: str


class Pause(Command, tag="pause", frozen=True):
    pass


class Disarm(Command, tag="disarm", frozen=True):
    pass


class Reset(Command, tag="reset", frozen=True):
    doing = "Resetting the pumps"


class Retry(Command, tag="retry", frozen=True):
    doing = "Restarting a device"
    worker: Typed


class Overrule(Command, tag="overrule", frozen=True):
    doing = "Noting the reason"
    finding: Typed  # its `key` in the view
    reason: str


class Mouthpiece(Command, tag="mouthpiece", frozen=True):
    doing = "Noting the mouthpiece"
    inserted: bool


class LineWork(Command, frozen=True):
    line: Typed


class Refill(LineWork, tag="refill", frozen=True):
    doing = "Noting the refill"
    ml: Typed
    liquid: Typed | None = None  # the line's own, or water; by default water only after the visit


class NewTube(LineWork, tag="new_tube", frozen=True):
    doing = "Noting the new tube"


class Prime(LineWork, tag="prime", frozen=True):
    doing = "Priming"


class Flush(LineWork, tag="flush", frozen=True):
    doing = "Flushing"


class NameTip(LineWork, tag="tip", frozen=True):
    doing = "Noting the liquid"
    liquid: Typed


class Dispense(LineWork, tag="dispense", frozen=True):
    doing = "Dispensing to weigh"


class Weigh(LineWork, tag="weigh", frozen=True):
    doing = "Noting the weight"
    grams: Typed


class Practice(LineWork, tag="practice", frozen=True):
    doing = "Giving a practice dose"


class Electrodes(Command, tag="electrodes", frozen=True):
    doing = "Noting the electrodes"
    stimulator: Typed
    on: bool


class WorkUp(Command, frozen=True):
    stimulator: Typed
    turn: str  # the view's `work_up_turn`, so that a second click or page gives no second stimulus


class TryLevel(WorkUp, tag="try_level", frozen=True):
    doing = "Giving one stimulus"
    level: Typed


class RateLevel(WorkUp, tag="rate_level", frozen=True):
    doing = "Noting the rating"
    rating: Typed


class ChooseLevel(WorkUp, tag="choose_level", frozen=True):
    doing = "Noting the level"
    level: Typed
    reason: str = ""  # needed for a level that was not tried


class PlaySound(Command, tag="play", frozen=True):
    doing = "Playing a sound"
    sound: Typed = ""  # by default the loudest


class ConfirmLevel(Command, tag="level", frozen=True):
    doing = "Noting the sound level"
    setting: Typed = ""


class ShowCard(Command, tag="card", frozen=True):
    doing = "Changing the screen"
    shown: bool


class CheckDrift(Command, tag="check_drift", frozen=True):
    doing = "Checking the tracker's drift"


class Calibrate(Command, tag="calibrate", frozen=True):
    doing = "Calibrating the tracker"


class FetchEdfs(Command, tag="fetch", frozen=True):
    doing = "Fetching EDFs"


class Note(Command, tag="note", frozen=True):
    text: str


class SetSeries(Command, tag="series", frozen=True):
    number: Typed  # `-` for none
    phase: int | None = None  # with `attempt`, as in the view's `runs`; by default the latest scan
    attempt: int | None = None


class NoteScan(Command, tag="scan", frozen=True):
    """A scan without a task, such as a T1."""

    name: Typed
    number: Typed
    scan: int | None = None  # to correct one of the view's `scans`


class Seen(Command, tag="seen", frozen=True):
    entry: int


class Training(Command, frozen=True):
    """Only with `--simulate`."""


class StartScanner(Training, tag="scanner", frozen=True):
    pass


class PressButtons(Training, tag="buttons", frozen=True):
    pass


class Strike(Training, tag="fault", frozen=True):
    name: Typed


class Speed(Training, tag="speed", frozen=True):
    times: Literal[1, 4, 16, 64]


AnyCommand = (
    Stop | Check | Open | Resume | Close | Export | Begin | Disarm | Reset | Retry | Mouthpiece
    | Refill | Prime | Flush | NameTip | Dispense | Weigh | Practice | ShowCard | Calibrate
    | CheckDrift | FetchEdfs | Note | SetSeries | Seen | StartScanner | PressButtons | Strike
    | Redo | LeaveOut | LeaveOutRuns | Pause | NoteScan | PlaySound | ConfirmLevel
    | Speed | Overrule | NewTube | Electrodes | TryLevel | RateLevel | ChooseLevel
)  # fmt: skip
