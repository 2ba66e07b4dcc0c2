from paradigms.loading.catalogue import load_protocol
from paradigms.walking.groups import WatchedSubject
from paradigms.walking.walk import outline


def test_groups_are_found_again_in_a_plan_that_caches_its_design():
    protocol = load_protocol("smoke")
    for subject in (WatchedSubject("01"), WatchedSubject("01")):
        outline(protocol.plan(subject))
        assert subject.groups == 2
