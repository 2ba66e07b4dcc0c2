import pandas as pd

from controller.cli.analysis import options
from controller.cli.analysis.results import show
from paradigms.analysis.results import Results


def test_a_table_shows_a_tiny_p_but_no_rounding_error(capsys):
    models = pd.DataFrame({"difference": [3e-17, 0.25], "p": [5.4e-19, float("nan")]})
    show(Results(tables={"models": models}, shown=["models"]))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["0", "5.4e-19"] in rows
    assert ["0.25", "n/a"] in rows


def test_the_output_owns_up_to_one_person_and_to_a_visit_that_hardly_began(pavctl, tmp_path):
    for subject, count in (("a", 20), ("b", 20), ("c", 20), ("d", 2)):
        (beh := tmp_path / f"sub-{subject}" / "beh").mkdir(parents=True)
        rows = "".join(f"{'xy'[at % 2]}\t{at * ord(subject) % 5}\n" for at in range(count))
        (beh / f"sub-{subject}_task-t_beh.tsv").write_text("cue\trating\n" + rows)
    asked = ("analyze", "behaviour", tmp_path, "--by", "cue")
    group = pavctl(*asked).out
    assert "sub-d has only 2 rows" in group and "over trials" not in group
    assert pavctl(*asked, "--subject", "a").out.startswith("These tests run over trials")


def test_only_large_images_get_several_processes(tmp_path, monkeypatch):
    (image := tmp_path / "bold.nii.gz").write_bytes(bytes(100))
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    assert options.usual_jobs({"1": {1: image, 2: tmp_path / "missing.nii"}}) == 1
    monkeypatch.setattr(options, "_LARGE_IMAGES_BYTES", 99)
    assert options.usual_jobs({"1": {1: image}}) == 8
