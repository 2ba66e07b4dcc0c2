import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def bids_errors():
    """The errors that the official validator finds in a dataset."""

    def validate(root):
        if not (validator := shutil.which("bids-validator-deno", path=Path(sys.executable).parent)):
            pytest.skip("bids-validator-deno is not installed")
        done = subprocess.run([validator, root, "--json"], capture_output=True, encoding="utf-8")
        assert done.stdout, done.stderr
        issues = json.loads(done.stdout)["issues"]["issues"]
        return [issue for issue in issues if issue["severity"] == "error"]

    return validate
