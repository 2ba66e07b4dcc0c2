from contextlib import ExitStack

import pytest

from testbed.faces import Room


@pytest.fixture
def make_room(tmp_path):
    with ExitStack() as exits:
        yield lambda **files: exits.enter_context(Room(tmp_path, **files))


@pytest.fixture
def room(make_room):
    return make_room()
