"""The page reads only what the view has."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PAGE = "controller/console/page"


@pytest.mark.skipif(not (ROOT / "node_modules").is_dir(), reason="needs `npm install`")
def test_a_key_that_the_view_lacks_fails_the_type_check_and_nothing_else_does(tmp_path):
    shutil.copytree(ROOT / PAGE, tmp_path / PAGE)
    for name in ("package.json", "tsconfig.json"):
        shutil.copy(ROOT / name, tmp_path)
    side = tmp_path / PAGE / "side.js"
    side.write_text(side.read_text("utf-8").replace("visit.note)", "visit.notes)"), "utf-8")
    tools = [ROOT / "node_modules" / ".bin", Path(sys.executable).parent, os.environ["PATH"]]
    env = os.environ | {"PATH": os.pathsep.join(map(str, tools)), "PYTHONPATH": str(ROOT)}
    checked = subprocess.run(
        "npm run --silent types && tsc", shell=True, cwd=tmp_path, env=env, capture_output=True
    )
    (error,) = checked.stdout.decode().splitlines()
    assert "side.js" in error and "'notes' does not exist on type 'VisitView'" in error
