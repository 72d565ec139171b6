from django.urls import URLResolver


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").click()


def routes(resolver, prefix=""):
    for each in resolver.url_patterns:
        if isinstance(each, URLResolver):
            yield from routes(each, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern), each.callback
