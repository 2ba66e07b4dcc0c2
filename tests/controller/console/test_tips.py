import pytest

from controller.runtime.host import VirtualHost
from controller.visit.open_visit import OpenVisit
from controller.rehearsal.simulation import prepare_simulation
from controller.session.tips import confirmed_tips, name_tip
from labfiles.errors import Refused


def test_the_wrong_liquid_at_a_tip_bars_the_run_and_a_refill_asks_again(tmp_path):
    with OpenVisit(prepare_simulation("smoke", "01", tmp_path), VirtualHost()) as session:
        name_tip(session, "neutral", "neutral")
        name_tip(session, "juice", "neutral")
        assert confirmed_tips(session.history) == {"neutral"}
        assert "gives neutral, and should give juice" in session.history.alerts[-1].text
        session.set_mouthpiece(True)
        with pytest.raises(Refused, match="juice is not primed"):
            session.begin()
        session.set_mouthpiece(False)
        session.refill("neutral", 50)
        assert confirmed_tips(session.history) == set()
