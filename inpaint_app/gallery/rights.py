"""The rights statements that IIIF and XMP can name by a URI."""

import re

CC, STATEMENTS = "http://creativecommons.org/", "http://rightsstatements.org/vocab/"
LICENCES = ("BY", "BY-SA", "BY-ND", "BY-NC", "BY-NC-SA", "BY-NC-ND")
NAMED = {
    **{f"CC {terms} 4.0": f"{CC}licenses/{terms.lower()}/4.0/" for terms in LICENCES},
    "CC0 1.0": f"{CC}publicdomain/zero/1.0/",
    "Public Domain Mark 1.0": f"{CC}publicdomain/mark/1.0/",
    "In Copyright": f"{STATEMENTS}InC/1.0/",
    "Copyright Not Evaluated": f"{STATEMENTS}CNE/1.0/",
}
ADDRESS = re.compile(
    r"https?://(?:www\.)?(creativecommons\.org/(?:licenses|publicdomain)|rightsstatements\.org/(?:vocab|page))"
    r"(/[\w+-]+/\d\.\d(?:/(?!deed|legalcode)[a-z]{2,3}\b)?)"
)


def rights_uri(rights: str) -> str:
    """Empty unless the text is one of those names, or holds an address. Their canonical URIs begin with http."""
    if found := ADDRESS.search(rights):
        return f"http://{found[1].replace('/page', '/vocab')}{found[2]}/"
    return next((uri for name, uri in NAMED.items() if _letters(name) == _letters(rights)), "")


def _letters(text: str) -> str:
    return re.sub(r"[\s-]", "", text).casefold()
