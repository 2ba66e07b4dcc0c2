import csv
import gzip
import json
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from html.parser import HTMLParser
from io import StringIO
from pathlib import Path

import numpy as np
import pytest

from controller.cli.main import main
from controller.journal.checksums import checksummed

# What only the lab can say, or what does not apply.
THE_LABS = {
    "Authors", "License", "HEDVersion", "SourceDatasets", "CogAtlasID", "CogPOID",
    "InstitutionName", "InstitutionAddress", "InstitutionalDepartmentName", "TOO_FEW_AUTHORS",
}  # fmt: skip


def journal_line(event):
    return checksummed(json.dumps({k: v for k, v in event.items() if k != "crc"}).encode())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.text, self.tags = html, "", []
        self.feed(html.partition("</head>")[2])

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.text += " "

    def handle_data(self, data):
        self.text += data


@dataclass
class Data:
    """A dataset, and the ways in which the tests read it."""

    root: Path

    def simulate(self, *arguments, protocol="smoke", subject="01", code=0):
        few_pictures = ["--set", "fractals=6"] if protocol == "smoke" else []
        command = [protocol, "--subject", subject, "--out", self.root, *few_pictures, *arguments]
        said = StringIO()
        with redirect_stdout(said), redirect_stderr(said), pytest.raises(SystemExit) as stop:
            main(["simulate", *map(str, command)])
        assert stop.value.code == code, said.getvalue()
        return self

    def copy(self, root):
        return Data(shutil.copytree(self.root, root))

    def one(self, pattern):
        [path] = self.root.glob(f"**/{pattern}")
        return path

    def rows(self, pattern):
        with self.one(pattern).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, delimiter="\t"))

    def sidecar(self, pattern):
        return json.loads(self.one(pattern).read_bytes())

    def cells(self, pattern):
        text = gzip.decompress(self.one(pattern).read_bytes()).decode()
        return [line.split("\t") for line in text.splitlines()]

    def numbers(self, pattern):
        cells = np.array(self.cells(pattern))
        return np.where(cells == "n/a", "nan", cells).astype(float)

    def report(self, subject="01"):
        return Page(self.one(f"sub-{subject}.html").read_text("utf-8"))

    def exported(self):
        """The content of every file that export answers for."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        named = {path.relative_to(self.root).as_posix(): path for path in files}
        skipped = ("sourcedata", ".pavctl")
        return {name: p.read_bytes() for name, p in named.items() if not name.startswith(skipped)}

    def journal(self, subject="01"):
        return self.root / f"sourcedata/sub-{subject}/journal-01.jsonl"

    def crash_after(self, content):
        """Leave this much of the journal, as a crash would: nothing else knows of more."""
        (self.root / ".pavctl/sub-01.stamp").unlink(missing_ok=True)
        self.journal().write_bytes(content)
        self.journal().with_name("essentials-01.jsonl").write_bytes(b"")

    def events(self, kind):
        lines = map(json.loads, self.journal().read_bytes().splitlines())
        return [event for event in lines if event["kind"] == kind]

    def rewrite(self, change):
        """Pass each event of the journal through `change`, which returns those to keep."""
        lines = map(json.loads, self.journal().read_bytes().splitlines())
        events = [kept for event in lines for kept in change(event)]
        self.crash_after(b"".join(map(journal_line, events)))

    def validate(self):
        """What the official validator finds that is ours to mend."""
        folder = str(Path(sys.executable).parent)
        if not (validator := shutil.which("bids-validator-deno", path=folder)):
            pytest.skip("bids-validator-deno is not installed")
        command = [validator, self.root, "--max-rows", "-1", "--json"]
        result = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert result.stdout, result.stderr
        issues = json.loads(result.stdout)["issues"]["issues"]
        return [
            issue
            for issue in issues
            if issue["severity"] == "error" or issue.get("subCode", issue["code"]) not in THE_LABS
        ]


@pytest.fixture(scope="session")
def dataset_at():
    return Data


@pytest.fixture
def empty(tmp_path):
    return Data(tmp_path / "new")


@pytest.fixture(scope="session")
def smoke_original(tmp_path_factory):
    return Data(tmp_path_factory.mktemp("smoke") / "data").simulate()


@pytest.fixture
def smoke(smoke_original, tmp_path):
    return smoke_original.copy(tmp_path / "smoke")


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """Every phase of the sequential visit, with two short runs. Not to be changed."""
    settings = ["runs=2", "fractals=8", "ratings=true", "knowledge_test=true", "instructions=true"]
    arguments = [word for one in [*settings, "tasting=lines"] for word in ("--set", one)]
    return Data(tmp_path_factory.mktemp("whole") / "data").simulate(*arguments)


@pytest.fixture(scope="session")
def troubled(tmp_path_factory):
    """A visit that two faults broke off, and that was resumed to its end. Not to be changed."""
    faults = ["pulse-missed@1:3", "pump-stall@1:9", "crash@2:10", "tracker-lost@2:13"]
    arguments = ["--set", "runs=2", "--set", "fractals=8"]
    arguments += [word for fault in faults for word in ("--fault", fault)]
    data = Data(tmp_path_factory.mktemp("troubled") / "data")
    for code in (1, 1, 0):
        data.simulate(*arguments, code=code)
    return data


@pytest.fixture(scope="session")
def everything(tmp_path_factory):
    """A dataset with every kind of stored file. Copy it before you change it."""
    return pytest.importorskip("testbed.full_study").record_study(tmp_path_factory.mktemp("zqlab"))
