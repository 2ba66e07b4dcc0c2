"""Inner diameters of common syringes, from the pump makers' tables.

The tables differ by up to 2 %, which is 4 % in volume, so these are starting values: weigh.
"""

from labfiles.text import squeezed

# name: (diameter in mm, capacity in ml)
SYRINGES = {
    f"{make} {capacity_ml} ml": (diameter_mm, float(capacity_ml))
    for make, sizes in {
        "bd": {10: 14.43, 20: 19.05, 30: 21.59, 60: 26.59},
        "monoject": {12: 15.72, 20: 20.12, 35: 23.52, 60: 26.64, 140: 38.0},
        "terumo": {10: 15.8, 20: 20.15, 30: 23.1, 60: 29.1},
        "norm-ject": {10: 15.9, 20: 20.05, 30: 22.9, 50: 29.2},
    }.items()
    for capacity_ml, diameter_mm in sizes.items()
}


def find_syringe(name: str) -> tuple[float, float]:
    """Diameter and capacity by name, whatever its case and spacing."""
    for known, size in SYRINGES.items():
        if squeezed(known) == squeezed(name).replace("plastipak", ""):
            return size
    raise ValueError(f"give diameter_mm instead, or one of: {', '.join(SYRINGES)}")
