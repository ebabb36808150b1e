"""Reading a text that lists inputs, one a line."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path

from tpcli.core.errors import SettingError

LARGEST_LIST = 256 * 2**20  # bytes


def read_input_list(name: str) -> list[str]:
    """`name` is a file's, or - for standard input. Each line means what it would on the command line."""
    with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
        is_text = b"\0" not in (content := file.read(4096))
        content += file.read(LARGEST_LIST) if is_text else b""
    if b"\0" in content:
        raise SettingError(f"{name}: not a list in UTF-8 text, with one video a line")
    if len(content) > LARGEST_LIST:
        raise SettingError(f"{name}: larger than a list may be ({LARGEST_LIST // 2**20} MB)")
    lines = (line.decode("utf-8-sig", "surrogateescape") for line in content.splitlines())
    inputs = list(filter(None, map(_input, lines)))
    if not inputs:
        raise SettingError(f"{name}: it lists no video")
    return inputs


def _input(line: str) -> str:
    """Without the spaces, the quotes or the comment that a person may add, unless they are part of a file's name."""
    if os.path.lexists(line):
        return line
    text = line.strip()
    if text.startswith("#") and not os.path.lexists(text):
        return ""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    return os.path.expanduser(text)  # noqa: PTH111, as a Path would spoil an address
