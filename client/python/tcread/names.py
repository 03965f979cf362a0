"""The names and ids of "Streams and their keys"."""

import re

from .crypto import H, M
from .errors import BadInput
from .identity import Identity, parse_public_id


def _split(text: str, mark: str) -> list[str]:
    """Cuts at each `mark` that no backslash escapes."""
    parts = [""]
    for token in re.findall(r"\\?.", text, re.DOTALL):
        if token == mark:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _unescape(text: str) -> str:
    return re.sub(r"\\([,= */\\])", r"\1", text)


def _escape(text: str) -> str:
    return re.sub(r"[,= *\\]", r"\\\g<0>", text)


def canonical(name: str) -> str:
    base, *rest = _split(name, ",")
    labels = {}
    for label in rest:
        key, *value = map(_unescape, _split(label, "="))
        if not key or not value or key in labels:
            raise BadInput(f"the label {label!r} is not KEY=VALUE with a key of its own")
        labels[key] = "=".join(value)
    # The order of code points is that of their UTF-8 bytes.
    return _escape(_unescape(base)).replace("/", r"\/") + "".join(
        f",{_escape(key)}={_escape(labels[key])}" for key in sorted(labels))


def parse_stream(text: str, caller: Identity) -> tuple[bytes, str]:
    """The owner and the canonical name of NAME or OWNER_ID/NAME."""
    if len(_split(_split(text, ",")[0], "/")) == 1:
        return caller.public_key, canonical(text)
    owner, name = text.split("/", 1)
    return parse_public_id(owner), canonical(name)


def stream_id(owner: bytes, tag: bytes) -> bytes:
    return H("stream", owner + tag)[:16]


def name_tag(owner: Identity, name: str) -> bytes:
    return M(owner.seeds[0], "name", name.encode())[:16]


def own_stream_id(owner: Identity, name: str) -> bytes:
    return stream_id(owner.public_key, name_tag(owner, name))
