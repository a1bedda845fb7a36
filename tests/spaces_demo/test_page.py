"""The real page, in headless Chromium."""

import io
import json
import os
import shutil
import time

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from explore_and_tell.wording import object_in_words
from spaces_demo import uploads
from spaces_demo.page import OPENING_CHOICE
from spaces_demo.scenes import numbered_scene

PATIENCE = 240  # seconds; only a failure on a busy machine waits this long
PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1280, "height": 800}
DROP_FILE = """(box, name) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["text"], name, {type: "text/plain"}));
    box.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""
expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs Chromium on PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        # Drawing the orbit's model without a GPU would cost more than all the other tests.
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-3d-apis"])


@pytest.fixture(scope="module")
def page(server, browser):
    page = browser.new_page(viewport=DESKTOP)
    page.set_default_timeout(1000 * PATIENCE)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.url)
    expect(page.locator("#watched .told")).to_be_visible()  # CaBOT sets off unasked
    yield page
    assert [url for url in requested if not url.startswith((server.url, "data:", "blob:"))] == []


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def press(page, name):
    page.get_by_role("button", name=name).click()


def upload(page, box, name, content, kind="image/png"):
    page.set_input_files(f"#{box} input[type=file]", {"name": name, "mimeType": kind, "buffer": content})


def download(page, label):
    with page.expect_download() as started:
        page.locator("#downloads").get_by_role("button", name=label).click()
    return started.value.path()


def test_an_episode_is_flown_marked_and_downloaded(page):
    open_tab(page, "Watch")
    page.fill("#scene input", "3")
    expect(page.locator("#watched .waiting")).to_be_visible()
    page.locator("#pilot").get_by_label("Oracle").check()

    known = numbered_scene(3)
    path = known.task(*OPENING_CHOICE[1:]).oracle_poses
    expect(page.locator("#watched .truth li > b")).to_have_text(
        list(map(object_in_words, known.scene.objects))
    )
    expect(page.locator("#watched .frame")).to_have_count(len(path))
    expect(page.locator("#watched .frame").last).to_contain_text("then stop")
    expect(page.locator("#watched .contrast .paragraph")).not_to_be_empty()
    expect(page.locator("#watched .told > .paragraph mark.right").first).to_contain_text("✓")

    episode = json.loads(download(page, "Episode").read_text())
    assert episode["poses"] == [pytest.approx(list(pose)) for pose in path]
    shown = page.inner_text("#watched .told > .paragraph")
    assert shown.translate(dict.fromkeys(map(ord, "✓≈✗"))) == episode["paragraph"]
    with Image.open(download(page, "GIF")) as animation:
        assert animation.n_frames == len(path) + 1


def test_a_visitor_flies_asks_hands_over_and_compares(page):
    open_tab(page, "Fly")
    start = page.get_attribute("#cockpit .view img", "src")
    page.click("#KeyW")
    expect(page.locator("#logbook .frame").nth(1)).to_contain_text("forward 0.8 m")
    page.keyboard.press("j")
    expect(page.locator("#logbook .frame").nth(2)).to_contain_text("turn left 20°")
    assert page.get_attribute("#cockpit .view img", "src") != start

    press(page, "Describe now")
    expect(page.locator("#logbook .told h2")).to_contain_text("After 3 views")
    press(page, "Compare with CaBOT")
    expect(page.locator("#logbook .side h2")).to_contain_text(["Your flight", "CaBOT's flight"])
    press(page, "Hand over to CaBOT")
    expect(page.locator("#logbook .told")).to_be_visible()
    press(page, "Start again")
    expect(page.locator("#logbook .frame")).to_have_count(1)


def test_bad_pictures_are_refused_and_a_good_one_is_then_captioned(page):
    open_tab(page, "Your own")
    upload(page, "pictures", "notes.png", b"not a picture")
    expect(page.get_by_text("notes.png: not a picture in a known format")).to_be_visible()
    upload(page, "pictures", "<u>huge.png", bytes(uploads.MAX_BYTES + 1))
    expect(page.locator(".toast-wrap")).to_contain_text("maximum allowed size")
    page.locator("#pictures").get_by_text("Drop File Here").click(trial=True)  # nothing covers the box
    page.locator("#pictures").get_by_text("Drop File Here").evaluate(DROP_FILE, "<u>wrong.txt")
    expect(page.locator(".toast-wrap")).to_contain_text("wrong.txt")
    assert page.locator("u").count() == 0

    photograph = io.BytesIO()
    Image.fromarray(numbered_scene(0).portraits[0]).resize((400, 300)).save(photograph, "JPEG")
    upload(page, "pictures", "my desk.jpg", photograph.getvalue(), "image/jpeg")
    expect(page.locator("#captioned h2")).to_contain_text("From your 1 picture")
    expect(page.locator("#captioned .word").nth(3)).to_be_visible()


def test_a_scene_is_built_with_an_uploaded_model(page, write_glb):
    open_tab(page, "Your own")
    upload(page, "glb", "<u>box {{7}}.glb", write_glb().read_bytes(), "model/gltf-binary")
    expect(page.locator("#with-model")).to_contain_text("box")
    assert page.locator("u").count() == 0
    press(page, "Build the scene")
    expect(page.locator("#watched .waiting")).to_be_visible()
    press(page, "Explore")
    names = ["table", "laptop", "mug", "guitar", "red uploaded thing"]
    expect(page.locator("#watched .truth li > b")).to_contain_text(names)
    expect(page.locator("#scene input")).to_have_value("")


def test_pointing_at_a_word_shows_its_attention_and_the_tab_follows_the_scene(page):
    open_tab(page, "Look inside")
    word = page.locator("#attention .word").nth(3)
    word.hover()
    expect(page.locator("#attention .subject")).to_have_text(f"“{word.inner_text()}”")
    bars = page.locator("#attention meter").evaluate_all("bars => bars.map((bar) => bar.value)")
    assert bars == pytest.approx(json.loads(word.get_attribute("data-weights")))

    last_view = page.locator("#attention img").last
    before = last_view.get_attribute("src")
    page.click("#shuffle-scene")
    expect(last_view).not_to_have_attribute("src", before)


def test_no_tab_is_wider_than_a_phone(page):
    page.set_viewport_size(PHONE)
    for name in ("Watch", "Fly", "Your own", "Look inside"):
        open_tab(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
    page.set_viewport_size(DESKTOP)


def test_leaving_the_page_releases_the_visitor(page, server):
    download(page, "Scene")
    (saved,) = server.visitors.scratch.rglob("scene.json")
    page.goto("about:blank")
    deadline = time.monotonic() + PATIENCE
    while (saved.exists() or server.blocks.state_holder.session_data) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert (len(server.visitors), saved.exists(), server.blocks.state_holder.session_data) == (0, False, {})
