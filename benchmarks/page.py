"""Times the threshold in Chromium, from the slider to the new frame. Give it the address that `exsitu app` prints."""

import shutil
import sys
import time
from statistics import median

from playwright.sync_api import sync_playwright

FRAMES = "document.querySelector('.exsitu-plots')?.dataset.frames"


def seconds_to_next_frame(page, gesture):
    page.wait_for_timeout(300)
    before, start = page.evaluate(FRAMES), time.perf_counter()
    gesture()
    page.wait_for_function(f"before => {FRAMES} != before", arg=before, timeout=120_000)
    return time.perf_counter() - start


def move_threshold(page, value):
    slider = "document.querySelector('.exsitu-threshold .noUi-target').noUiSlider"
    return seconds_to_next_frame(page, lambda: page.evaluate(f"{slider}.set({value})"))


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    print(f"first picture: {seconds_to_next_frame(page, lambda: page.goto(sys.argv[1])):.1f} s")
    for threshold in (0.5, 0.1, 0.02, 0):
        steps = [move_threshold(page, threshold + offset) for offset in (0.01, 0) * 5]
        print(f"a step to {threshold}: {1000 * median(steps[1::2]):.0f} ms")
