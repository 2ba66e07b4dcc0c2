"""Works the console as an operator's browser does, in a process of its own."""

import json
import sys
import time
import urllib.error
import urllib.request
from typing import Any

from websockets.sync.client import connect
from websockets.typing import Origin

from benchmarks.timing import trials

_loopback = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def main(address: str) -> None:
    origin = "/".join(address.split("/")[:3])

    def fetch(path: str, body: dict[str, Any] | None = None) -> bytes:
        headers = {"Origin": origin, "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        with _loopback.open(urllib.request.Request(address + path, data, headers)) as reply:
            return bytes(reply.read())

    def order(**command: Any) -> None:
        for _ in range(1000):  # it is refused while the one before is under way
            try:
                fetch("command", command)
                return
            except urllib.error.HTTPError as refusal:
                why = refusal.read().decode()
                time.sleep(0.1)
        sys.exit(f"The console refused {command}: {why}")

    order(do="open", subject=trials.SUBJECT.id)
    order(do="mouthpiece", inserted=True)
    with connect(
        "ws" + address.removeprefix("http") + "live", origin=Origin(origin), proxy=None
    ) as live:
        order(do="begin", turn=json.loads(fetch("view"))["visit"]["turn"])
        print("ready", flush=True)
        mirrored_at = 0.0
        while (view := json.loads(live.recv()))["state"] not in ("FINISHED", "STOPPED"):
            if time.perf_counter() > mirrored_at + 2:  # about as often as the real trials change
                mirrored_at = time.perf_counter()
                fetch(f"mirror/{view['visit']['screen']}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
