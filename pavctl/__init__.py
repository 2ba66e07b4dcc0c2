"""pavctl from Python: `load` a study, `simulate` a visit, or write a paradigm.

These names and those of `paradigms.api`, which are all here too, keep working in later releases.
"""

from controller.study.simulate import simulate as simulate
from controller.study.tables import Study as Study
from controller.study.tables import load as load
from labfiles.errors import BadInput as BadInput
from labfiles.errors import Refused as Refused
from paradigms.api import *  # noqa: F403
