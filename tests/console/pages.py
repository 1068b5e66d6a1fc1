"""A person at the console, in headless Chromium."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000
_FLAGS = ["--enable-unsafe-swiftshader", "--disable-quic", "--no-first-run", "--disable-sync"]
_FRUGAL = """
    window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 260);
    window.cancelAnimationFrame = clearTimeout;
    const getContext = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind, options) {
        return getContext.call(this, kind, {...options, antialias: false});
    };
"""
"""Without a GPU, drawing as often and as smoothly as it can would take every core."""
_TO_SCREEN = """([name, point]) => {
    const {camera, canvas, nodeRefFromName} = window.__viserMutable, box = canvas.getBoundingClientRect();
    const at = nodeRefFromName[name].localToWorld(camera.position.clone().set(...point)).project(camera);
    return [box.left + box.width * (1 + at.x) / 2, box.top + box.height * (1 - at.y) / 2];
}"""


def find_chromium():
    """The one on the path. Root gets it from the distribution if there is none."""

    def installed():
        return next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))), None)

    if not installed() and os.geteuid() == 0 and shutil.which("apt-get"):
        for words in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
            subprocess.run(["apt-get", "-qq", *words], env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
    return installed()


@contextmanager
def chromium(path):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_FLAGS) as browser:
        yield browser


class Person:
    """`requests` are the addresses that the page has asked for, and `errors` what its scripts have thrown."""

    def __init__(self, browser, url, size=(1000, 720), scale=0.5):
        self.page = page = browser.new_page(viewport={"width": size[0], "height": size[1]}, device_scale_factor=scale)
        self.requests, self.errors = [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", self.errors.append)
        page.add_init_script(_FRUGAL)
        page.goto(url)
        page.add_style_tag(content=".mantine-Notifications-root {display: none}")  # Says that there is no GPU.

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def field(self, label):
        return self.page.locator(f"xpath=//label[.='{label}']/following::input[1]")

    def instruct(self, text):
        self.field("Instruction").fill(text)
        self.field("Instruction").press("Enter")

    def choose(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    @property
    def banner(self):
        return self.page.locator(".saga .banner")

    def reads(self, text):
        expect(self.banner).to_contain_text(text)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def sees_drawn(self, name, drawn=True):
        """A node of the 3D view."""
        self.page.wait_for_function(
            "([name, drawn]) => !!window.__viserMutable?.nodeRefFromName[name]?.visible === drawn",
            arg=[name, drawn],
            polling=100,
        )

    def click_point(self, point):
        """In the fixed frame."""
        self.page.mouse.click(*self.on_screen("/live", point))

    def drag(self, name, grip, way):
        """Take a node of the 3D view at a point of its own frame, and pull it by metres in that frame."""
        self.page.evaluate("new Promise((drawn) => requestAnimationFrame(drawn))")
        start, end = (self.on_screen(name, point) for point in (grip, np.add(grip, way)))
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def on_screen(self, name, point):
        return self.page.evaluate(_TO_SCREEN, [name, [float(each) for each in point]])

    def position_of(self, name):
        """Of a node of the 3D view, in its parent's frame."""
        return np.array(self.page.evaluate("(name) => window.__viserMutable.nodePoseData[name].position", name))
