import pytest

from devices.clock import RealClock, SuspendWatch, sleep, wait_for


def test_virtual_tasks_run_in_order_of_time_then_of_asking(clock):
    start, seen = clock.now(), []
    for name, delay_s in (("c", 2), ("a", 1), ("b", 1)):
        clock.spawn(
            lambda n=name, d=delay_s: (sleep(clock, d), seen.append((n, clock.now() - start))), name
        )
    sleep(clock, 3600)
    assert seen == [("a", 1), ("b", 1), ("c", 2)]


def test_a_frozen_group_wakes_late_and_an_ended_one_never(clock):
    start, seen = clock.now(), []
    for group in ("frozen", "ended"):
        clock.spawn(
            lambda g=group: (sleep(clock, 1), seen.append((g, clock.now() - start))), "t", group
        )
    sleep(clock, 0.5)
    clock.freeze("frozen", start + 20)
    clock.end("ended")
    sleep(clock, 60)
    assert seen == [("frozen", 20)]


@pytest.mark.parametrize("kind", ["real", "virtual"])
def test_tasks_take_turns_so_need_no_lock(kind, clock):
    clock = RealClock() if kind == "real" else clock
    finished, signal, shared = [], clock.signal(), [0]

    def count():
        for _ in range(5):
            before = shared[0]
            sum(range(200_000))  # long enough for a thread switch
            shared[0] = before + 1
            sleep(clock, 0)
        finished.append(True)
        signal.notify()

    for _ in range(3):
        clock.spawn(count, "count")
    assert wait_for(clock, signal, lambda: len(finished) == 3, clock.now() + 60)
    assert shared == [15]


@pytest.mark.parametrize("kind", ["real", "virtual"])
@pytest.mark.parametrize("wait", ["sleep", "signal"])
def test_a_tasks_error_reaches_the_caller_and_the_others_go_on(kind, wait, clock):
    clock, seen = RealClock() if kind == "real" else clock, []
    signal = clock.signal()
    clock.spawn(lambda: 1 / 0, "broken")
    clock.spawn(lambda: (sleep(clock, 0.05), seen.append(True), signal.notify()), "sound")
    with pytest.raises(ZeroDivisionError):
        if wait == "sleep":
            sleep(clock, 600)
        wait_for(clock, signal, lambda: False, clock.now() + 600)
    assert wait_for(clock, signal, lambda: seen, clock.now() + 60)


def test_a_real_clock_sees_a_suspend_and_takes_no_wait_or_bad_reading_for_one(monkeypatch):
    watch = SuspendWatch(clock := RealClock())
    sleep(clock, 0.2)
    assert watch.slept_s == 0
    so_far_s = clock.suspended_s()
    readings = iter([so_far_s - 1, so_far_s, so_far_s + 9])
    monkeypatch.setattr("devices.clock.suspended_s", lambda: next(readings))
    watch = SuspendWatch(clock)
    assert [watch.slept_s, watch.slept_s] == [0, pytest.approx(9)]


@pytest.mark.parametrize(("news_s", "woke_s"), [((3,), 3), ((3, 1), 1), ((1, 3), 1), ((9,), 5)])
def test_news_that_can_wait_wakes_a_task_once_and_in_time(clock, news_s, woke_s):
    start, woke = clock.now(), []
    signal = clock.signal()

    def wait():
        signal.wait(start + 5)
        woke.append(clock.now() - start)
        clock.sleep_until(start + 20)
        woke.append(clock.now() - start)

    clock.spawn(wait, "waiter")
    sleep(clock, 0.5)
    for after_s in news_s:
        signal.notify(by=start + after_s)
    sleep(clock, 30)
    assert woke == [woke_s, 20]
