"""Pictures inside a report, so that it is one file."""

import base64
import io

from matplotlib.figure import Figure


def data_url(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def embedded(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=120, metadata={"Software": None})
    return data_url(buffer.getvalue(), "png")
