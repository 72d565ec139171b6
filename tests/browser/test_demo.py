from playwright.sync_api import expect


def test_an_empty_site_offers_a_demo_that_is_labelled_and_ready_to_restore(signed_in, shoot):
    page = signed_in()
    page.get_by_role("button", name="Try the demo collection").click()
    expect(page.locator("#murals img")).to_have_count(3)
    expect(page.locator("#murals").get_by_text("Synthetic", exact=True)).to_have_count(3)
    expect(page.locator("#murals").get_by_text("Masked")).to_have_count(3)
    shoot(page, "demo")
    page.get_by_role("link", name="Lotus").click()
    page.wait_for_load_state()
    page.get_by_role("button", name="Restore…").click()
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.get_by_role("row", name="BRISQUE")).to_be_visible()
    shoot(page, "demo-restored")
