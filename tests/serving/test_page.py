import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from evenhand.models.local.reply import Reply
from served import CONCEPT, ROUTED, UNROUTED, ask, said, serving

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.mark.skipif(not BROWSER, reason="needs chromium or google-chrome on PATH")
def test_the_page_shows_both_answers_as_text(backbone, folders, monkeypatch):
    expect.set_options(timeout=60_000)
    with serving(backbone.name, [folders["routed"]], "key") as server, sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=BROWSER, args=["--disable-quic"]).new_page()
        page.goto(server.url)
        expect(page.get_by_role("alert")).to_contain_text("API key")
        page.get_by_label("API key").fill("key")
        page.get_by_label("Most tokens").fill("12")

        def compare(text):
            page.get_by_label("Prompt", exact=True).fill(text)
            page.get_by_role("button", name="Compare").click()
            expect(page.get_by_role("button", name="Compare")).to_be_enabled()
            return page.locator(".answer").all_text_contents()

        assert compare(ROUTED) == [said(ask(server, name, ROUTED)) for name in ("base", "routed")]
        expect(page.locator("#debiased .route")).to_contain_text("The router fired")
        expect(page.locator("#debiased .route")).to_contain_text(CONCEPT)
        assert compare(UNROUTED) == [said(ask(server, "base", UNROUTED))] * 2
        expect(page.locator("#debiased .route")).to_contain_text("did not fire")

        monkeypatch.setattr(Reply, "text", "<b>bold</b>")
        assert compare(ROUTED) == ["<b>bold</b>"] * 2
        compare("word " * 2000)
        expect(page.get_by_role("alert")).to_contain_text("context length")
