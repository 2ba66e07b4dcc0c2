from datetime import UTC, datetime, timedelta, timezone

import pytest

from devices.staleness import is_stale

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("age_h", "stale"), [(0, False), (6, False), (6.01, True), (-0.1, False), (-1, True)]
)
def test_what_is_old_or_dated_in_the_future_is_stale(age_h, stale):
    known_at = (NOW - timedelta(hours=age_h)).astimezone(timezone(timedelta(hours=-9)))
    assert is_stale(known_at, NOW) is stale


def test_an_unknown_time_is_stale():
    assert is_stale(None, NOW)
