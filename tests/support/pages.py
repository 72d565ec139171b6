def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").click()
