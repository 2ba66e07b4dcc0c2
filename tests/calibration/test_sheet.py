import json

import numpy as np
import openpyxl
import pytest

from calibration.density import ml_per_g, water

ROWS = [(0.5, 0.512), (0.5, 0.516), (0.75, 0.759), (0.75, 0.763), (0.75, 0.76), (1.0, 1.008)]
CLEAN = "target_ml,mass_g\n" + "".join(f"{ml},{g}\n" for ml, g in ROWS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def fit(pavctl, tmp_path):
    def run(content, *options):
        path = tmp_path / "weights.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return pavctl("calibrate", "fit", path, *(options or ("--density", "1.05", "--json")))

    return run


def test_the_worked_example(fit):
    # By hand: 0.7875 × (1 − 0.0012 / 8) / (1.05 − 0.0012) = 0.78738 / 1.0488 = 0.7507
    result = json.loads(fit("target_ml,mass_g\n0.75,0.7875\n").out)
    (level,) = result["levels"]
    assert round(level["mean_ml"], 4) == 0.7507
    assert level["bias_percent"] == pytest.approx(0.0994, abs=1e-4)
    assert level["cv_percent"] is None
    assert (result["slope"], result["intercept_ml"]) == (pytest.approx(1.000994), 0)


@pytest.mark.parametrize(("celsius", "z"), [(15, 1.0020), (20, 1.0029), (25, 1.0040), (30, 1.0054)])
def test_water_matches_the_pipette_makers_table(celsius, z):
    assert ml_per_g(water(celsius).density_g_ml) == pytest.approx(z, abs=6e-5)


def test_the_fit_is_least_squares_over_all_rows(fit):
    result = json.loads(fit(CLEAN).out)
    targets, measured = np.array(ROWS).T * [[1], [0.99985 / 1.0488]]
    assert result["n"] == 6
    assert [result["slope"], result["intercept_ml"]] == pytest.approx(
        np.polyfit(targets, measured, 1)
    )
    middle = measured[2:5]
    assert result["levels"][1]["cv_percent"] == pytest.approx(
        100 * middle.std(ddof=1) / middle.mean()
    )


@pytest.mark.parametrize(
    "content",
    [
        EUROPEAN,
        CLEAN.encode("utf-8-sig"),
        EUROPEAN.replace(";", "\t").encode("utf-16"),
        "Juice line, March\n\n" + CLEAN.upper().replace("\n", "\n,\n"),
        "note;Target (ml);Mass (g)\n" + "".join(f"x;{ml * 1000} µl;{g} g\n" for ml, g in ROWS),
    ],
)
def test_files_as_labs_save_them_give_the_clean_result(fit, content):
    assert json.loads(fit(content).out) == json.loads(fit(CLEAN).out)


def test_a_workbook_gives_the_clean_result(fit, tmp_path):
    book = openpyxl.Workbook()
    for row in [("Target_ML", "Mass_G"), *ROWS]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert json.loads(fit((tmp_path / "book.xlsx").read_bytes()).out) == json.loads(fit(CLEAN).out)


@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("0.75,75", "mass_g"),
        ("0.75,0", "mass_g"),
        ("0.75,-0.76", "mass_g"),
        ('1,"1,008"', "mass_g"),
        ("0.75,0.76 ml", "mass_g"),
        ("0.75,NaN", "mass_g"),
        ("0,0.76", "target_ml"),
    ],
)
def test_a_bad_value_names_its_row_and_column(fit, row, column):
    result = fit(CLEAN + row)
    assert (result.code, result.out) == (2, "")
    assert f"row 8, column {column}" in result.err


def test_a_stray_weight_counts_but_is_pointed_out(fit):
    result = fit(CLEAN + "0.75,0.57", "--density", "1,05")
    assert "Doses: 7" in result.out
    assert "Row 8, column mass_g" in result.out


def test_the_liquid_is_said_to_be_water_when_no_density_is_given(fit):
    assert "0.99705 g/ml (water at 25 °C)" in fit(CLEAN, "--temperature", "25").out
    assert json.loads(fit(CLEAN, "--json").out)["temperature_c"] == 20


@pytest.mark.parametrize(
    "options",
    ["--density 1050", "--density nan", "--temperature 70", "--density 1 --temperature 9"],
)
def test_an_impossible_liquid_is_refused(fit, options):
    assert fit(CLEAN, *options.split()).code == 2


def test_a_labs_own_headings_are_named_and_can_be_chosen_with_their_units(fit):
    rows = "".join(f"{ml * 1000:g}\t{g * 1000:g}\n" for ml, g in ROWS)
    own = f"Pump two\nAsked for (µl)\tOn the balance [mg]\n{rows}"
    refusal = " ".join(fit(own).err.split())
    assert "'Asked for (µl)', 'On the balance [mg]'" in refusal and "--mass-column" in refusal
    columns = ("--target-column", "asked for (µl)", "--mass-column", "On the balance [mg]")
    chosen = fit(own, *columns, "--density", "1.05", "--json")
    assert json.loads(chosen.out) == json.loads(fit(CLEAN).out)
