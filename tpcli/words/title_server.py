"""Asking an OpenAI-compatible server, such as Ollama, for titles. Only the one that the user names is ever asked."""

import json
import os
import re
from collections.abc import Sequence
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from tpcli.core.errors import ModelError
from tpcli.core.settings import Titling

KEY_VARIABLE = "TPCLI_TITLE_KEY"
TIMEOUT = 300  # seconds for one title, in which a server may have to load its model
MOST_CHARACTERS, LONGEST_TITLE, LARGEST_ANSWER = 6000, 80, 2**20
INSTRUCTION = (
    "You title one chapter of a talk from its transcript. Answer with the title alone: two to six words, "
    "in the language of the transcript, with no quotation marks."
)


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: object, **named: object) -> None:
        """The words and the key go to no other address."""


def ask_for_title(text: str, taken: Sequence[str], titling: Titling) -> str:
    """`taken` are the titles that it must not repeat."""
    instruction = INSTRUCTION + (f" It must differ from these titles: {'; '.join(taken[-50:])}" if taken else "")
    messages = [{"role": "system", "content": instruction}, {"role": "user", "content": text[:MOST_CHARACTERS]}]
    answer = _post(titling, {"model": titling.title_model, "messages": messages, "temperature": 0})
    try:
        content = json.loads(answer)["choices"][0]["message"]["content"].rpartition("</think>")[2]
        line = next(line for line in content.splitlines() if line.strip() and not line.rstrip().endswith(":"))
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration, RecursionError) as error:
        raise ModelError(f"{_name(titling)}: its answer holds no title; is it an OpenAI-compatible server?") from error
    words = "".join(character if character.isprintable() else " " for character in line).split()
    title = re.sub(r"^[#*\s]*(?:title:\**\s*)?", "", " ".join(words), flags=re.IGNORECASE).strip('"“”«»*. ')
    if not title:
        raise ModelError(f"{_name(titling)}: it answered with an empty title; try another --title-model")
    return title if len(title) <= LONGEST_TITLE else title[:LONGEST_TITLE].rsplit(" ", 1)[0]


def _post(titling: Titling, body: dict[str, object]) -> bytes:
    parts = urlsplit(str(titling.title_server))
    path = (parts.path.rstrip("/") or "/v1").removesuffix("/chat/completions") + "/chat/completions"
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get(KEY_VARIABLE):
        headers["Authorization"] = f"Bearer {key}"
    request = Request(parts._replace(path=path).geturl(), json.dumps(body).encode(), headers)
    is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    try:
        with build_opener(_NoRedirects, ProxyHandler({} if is_local else None)).open(request, timeout=TIMEOUT) as reply:
            return reply.read(LARGEST_ANSWER)
    except HTTPError as error:
        advice = f"put its key in {KEY_VARIABLE}" if error.code in (401, 403) else "check the address and --title-model"
        raise ModelError(f"{_name(titling)}: it answered {error.code} {error.reason}; {advice}") from error
    except (OSError, HTTPException) as error:
        raise ModelError(f"{_name(titling)}: no answer ({getattr(error, 'reason', error)})") from error


def _name(titling: Titling) -> str:
    return f"--title-server {titling.title_server}"
