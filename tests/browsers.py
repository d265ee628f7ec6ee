"""The browsers on PATH. Without one its tests are skipped, unless REQUIRE_BROWSER=1."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time

import pytest

CHROMIUM = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_SHELL = ("chromium-headless-shell",)  # it has no tabs or extensions, and takes a third of the time
FIREFOX = ("firefox-esr", "firefox")
NO_BACKGROUND_NETWORKING = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Marionette turns off updates and telemetry itself. Port 0 is any free one, which it then writes into the profile.
_FIREFOX_SETTINGS = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


def program(names):
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    stop = pytest.fail if os.environ.get("REQUIRE_BROWSER") == "1" else pytest.skip
    return stop(f"The dashboard's browser tests need one of these on PATH: {', '.join(names)}.")


def eventually(look):
    deadline = time.monotonic() + 120
    while not (found := look()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.05)
    return found


@contextlib.contextmanager
def chromium(playwright, folder):
    """It has an empty extension, since only those can duplicate a tab."""
    extension = folder / "extension"
    extension.mkdir()
    manifest = {"manifest_version": 3, "name": "Tabs", "version": "1", "background": {"service_worker": "worker.js"}}
    (extension / "manifest.json").write_text(json.dumps(manifest))
    (extension / "worker.js").write_text("")
    with playwright.chromium.launch_persistent_context(
        folder / "profile",
        executable_path=program(CHROMIUM[:2]),  # Google's own builds refuse to load one
        args=[*NO_BACKGROUND_NETWORKING, f"--load-extension={extension}"],
        ignore_default_args=["--disable-extensions"],
    ) as context:
        context.set_default_timeout(60_000)
        context.on("dialog", lambda dialog: dialog.accept())  # which asks whether to leave a draft
        yield ChromiumTab(context.pages[0])


class ChromiumTab:
    def __init__(self, page):
        self.page = page

    def open(self, url):
        self.page.goto(url)

    def type(self, selector, text):
        self.page.fill(selector, text)

    def click(self, selector):
        self.page.click(selector)

    def read(self, selector, name="textContent"):
        return self.page.locator(selector).first.evaluate("(element, name) => element[name]", name)

    def run(self, script):
        return self.page.evaluate(script)

    def back(self):
        self.page.go_back()

    def duplicate(self):
        context = self.page.context
        worker = (context.service_workers or [context.wait_for_event("serviceworker")])[0]
        self.page.bring_to_front()
        with context.expect_page() as opened:
            worker.evaluate("async () => chrome.tabs.duplicate((await chrome.tabs.query({active: true}))[0].id)")
        self.page = opened.value
        self.page.wait_for_load_state()


@contextlib.contextmanager
def firefox(folder):
    """Playwright needs a Firefox of its own build, so this speaks Marionette, which every Firefox has."""
    (folder / "user.js").write_text(
        "".join(f"user_pref({json.dumps(each)[1:-1]});\n" for each in _FIREFOX_SETTINGS.items())
    )
    command = [program(FIREFOX), "--headless", "--marionette", "--remote-allow-system-access", "--profile", folder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            written = folder / "MarionetteActivePort"
            port = int(eventually(lambda: written.exists() and written.read_text()))
            with socket.create_connection(("127.0.0.1", port), timeout=180) as connection:
                yield FirefoxTab(connection.makefile("rwb"))
        finally:
            process.terminate()


class FirefoxTab:
    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self._call("WebDriver:NewSession", timeouts={"implicit": 60_000})

    def _receive(self):
        length = b""
        while (byte := self.stream.read(1)).isdigit():
            length += byte
        return json.loads(self.stream.read(int(length)))

    def _call(self, command, **arguments):
        message = json.dumps([0, 0, command, arguments]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def _find(self, selector):
        [id] = self._call("WebDriver:FindElement", using="css selector", value=selector).values()
        return id

    def open(self, url):
        self._call("WebDriver:Navigate", url=url)

    def type(self, selector, text):
        self._call("WebDriver:ElementClear", id=self._find(selector))
        self._call("WebDriver:ElementSendKeys", id=self._find(selector), text=text)

    def click(self, selector):
        self._call("WebDriver:ElementClick", id=self._find(selector))

    def read(self, selector, name="textContent"):
        return self._call("WebDriver:GetElementProperty", id=self._find(selector), name=name)

    def run(self, script):
        return self._call("WebDriver:ExecuteScript", script=f"return {script}", args=[])

    def back(self):
        self._call("WebDriver:Back")

    def duplicate(self):
        before = self._call("WebDriver:GetWindowHandles")
        self._call("Marionette:SetContext", value="chrome")
        self.run("void gBrowser.duplicateTab(gBrowser.selectedTab)")
        self._call("Marionette:SetContext", value="content")
        [new] = eventually(lambda: set(self._call("WebDriver:GetWindowHandles")) - set(before))
        self._call("WebDriver:SwitchToWindow", handle=new)
        eventually(lambda: self.run("location.protocol == 'http:' && document.readyState == 'complete'"))
