from controller.cli.analysis.strategy import _named


def test_tables_with_one_name_are_told_apart_without_a_local_path(tmp_path):
    tables = [tmp_path / one / "trials.tsv" for one in ("01", "02")]
    assert list(_named(tables)) == ["01/trials.tsv", "02/trials.tsv"]
