import json

import pytest

from labfiles.errors import BadInput
from paradigms.analysis.reading.protocols import Protocols

VISITS = {"sub-1": {"blocks": "1", "design": "2"}, "sub-2": {"blocks": "4", "design": "2"}}


def test_a_declared_factor_is_pooled_unasked_and_another_setting_is_not():
    assert Protocols(VISITS).pooled(False, ["blocks"]) == []
    assert Protocols(VISITS, frozenset(["blocks"])).pooled(False) == []
    with pytest.raises(BadInput, match="blocks is 1 for sub-1, but 4 for sub-2"):
        Protocols(VISITS).pooled(False, ["design"])


def test_a_visit_from_before_a_setting_had_its_former_value():
    protocols = Protocols({"sub-0": {"blocks": "1"}, "sub-1": VISITS["sub-1"]})
    assert protocols.pooled(False) == []
    with pytest.raises(BadInput, match="design is 1 for sub-0"):
        protocols.pooled(False, former={"design": 1})


@pytest.mark.parametrize(("setting", "code"), [("association_blocks", 0), ("face_s", 2)])
def test_a_built_in_paradigms_factors_hold_for_summaries_that_list_none(
    pavctl, tmp_path, setting, code
):
    for subject in "12":
        (beh := tmp_path / f"sub-{subject}" / "beh").mkdir(parents=True)
        (beh / f"sub-{subject}_task-preconditioning_beh.tsv").write_text(f"rating\n{subject}\n")
        (folder := tmp_path / "derivatives/pavctl" / f"sub-{subject}").mkdir(parents=True)
        summary = {"task": "preconditioning", "protocol": {setting: subject}}
        (folder / f"sub-{subject}_summary.json").write_text(json.dumps(summary))
    assert pavctl("analyze", "behaviour", tmp_path, "--column", "rating").code == code
