"""Text that a person typed stays text in a CSV file."""

import re
import unicodedata
from typing import Any

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
NOT_TEXT = re.compile(r"[\t\r']|\s*[-=+@]|[\d\s.,:/%()$€£-]+(e[-+]?\d+)?$|(true|false)$", re.I)


def as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and NOT_TEXT.match(unicodedata.normalize("NFKC", cell))
    return f"'{cell}" if risky else cell
