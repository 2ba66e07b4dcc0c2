import pandas as pd

from controller.cli.analysis.results import show
from paradigms.analysis.results import Results


def test_a_table_shows_a_tiny_p_but_no_rounding_error(capsys):
    models = pd.DataFrame({"difference": [3e-17, 0.25], "p": [5.4e-19, float("nan")]})
    show(Results(tables={"models": models}, shown=["models"]))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["0", "5.4e-19"] in rows
    assert ["0.25", "n/a"] in rows
