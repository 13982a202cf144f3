"""Headless Chromium, controlled through its DevTools pipe. It cannot resolve any host."""

import json
import os
import select
import shutil
import subprocess
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium")
FLAGS = (
    *("--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-dev-shm-usage"),
    *("--disable-background-networking", "--disable-component-update", "--no-first-run"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"),
)
TIMEOUT_SECONDS = 60
READ_BYTES = 2**20
VIEWPORT_HEIGHT = 900


class Browser:
    def __init__(self, process):
        self._process = process
        self._buffer = b""
        self._events = []
        self._session = {}
        target = self._call_method("Target.createTarget", url="about:blank")
        self._session = self._call_method("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self._call_method(f"{domain}.enable")

    def open_page(self, path, width):
        self._call_method(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=VIEWPORT_HEIGHT,
            deviceScaleFactor=1,
            mobile=False,
        )
        self._events.clear()
        self._call_method("Page.navigate", url=path.as_uri())
        while not self._get_events("Page.loadEventFired"):
            self._events.append(self._receive_message())

    def evaluate_script(self, script):
        reply = self._call_method("Runtime.evaluate", expression=script, returnByValue=True)
        return reply["result"]["value"]

    def get_requested_urls(self):
        urls = [event["request"]["url"] for event in self._get_events("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]

    def get_console_messages(self):
        return self._get_events(
            "Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"
        )

    def _get_events(self, *methods):
        return [event["params"] for event in self._events if event.get("method") in methods]

    def _call_method(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while "id" not in (reply := self._receive_message()):
            self._events.append(reply)
        assert "result" in reply, reply
        return reply["result"]

    def _receive_message(self):
        while b"\0" not in self._buffer:
            readable, _, _ = select.select([self._process.stdout], [], [], TIMEOUT_SECONDS)
            assert readable, f"Chromium did not reply within {TIMEOUT_SECONDS} s"
            chunk = self._process.stdout.read(READ_BYTES)
            assert chunk, "Chromium has exited"
            self._buffer += chunk
        message, self._buffer = self._buffer.split(b"\0", 1)
        return json.loads(message)


@contextmanager
def launch_chromium(profile_directory):
    # Chromium reads commands from file descriptor 3 and replies on 4.
    shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
    command = [*shell, CHROMIUM, *FLAGS, f"--user-data-dir={profile_directory}"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium does not start as root without it
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
