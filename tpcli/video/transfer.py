"""Fetching one address over HTTP: following safe redirects, trying again, and resuming.

No message here quotes the server or the client's own errors, which may repeat a signature from an address's query.
"""

import logging
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any, Self

import httpx2

from tpcli.core.errors import VideoError

TIMEOUT = 30  # seconds of silence
MOST_REDIRECTS = 20
PAUSES = (0.5, 1, 2, 4, 8)  # seconds before each new try
LONGEST_PAUSE = 60  # seconds that a server may ask for
BUSY = (429, 502, 503, 504)
CLIENT_LOGS = ("httpx2", "httpcore2")  # which print addresses and headers whole

log = logging.getLogger(__name__)


class Transfer:
    """After `open`, `size` is the video's in bytes, and `version` tells it from a changed one, if the server says."""

    def __init__(self, signed: str, name: str) -> None:
        self._signed, self.name = signed, name
        self.size: int | None = None
        self.version: str | None = None
        self._validator: str | None = None  # by which the server knows whether its video is still the one begun
        self._pauses, self._received = iter(PAUSES), 0
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        headers = {"User-Agent": "tpcli", "Accept-Encoding": "identity"}  # a compressed reply cannot be resumed
        # Each request gets a connection of its own, so that `_Route` sees where it leads.
        limits = httpx2.Limits(max_keepalive_connections=0)
        try:
            self._client = self._exits.enter_context(httpx2.Client(headers=headers, timeout=TIMEOUT, limits=limits))
        except (ImportError, ValueError, httpx2.InvalidURL):
            raise self._error("the proxy in the environment cannot be used; give an http or https one") from None
        for logger in map(logging.getLogger, CLIENT_LOGS):
            self._exits.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.WARNING)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Each with its place in the video. That goes back to 0 where a broken transfer cannot be resumed."""
        while True:
            response = self.open()
            yield self._received, b""
            try:
                for chunk in response.iter_bytes():
                    yield self._received, chunk
                    self._received += len(chunk)
                if self._received >= (self.size or 0):
                    return
            except httpx2.DecodingError:
                raise self._error("the server's compressed reply is damaged") from None
            except httpx2.TransportError:
                response.close()
            whole = f" of {self.size:,}" if self.size else ""
            self._pause(f"the download broke off after {self._received:,}{whole} bytes")

    def open(self) -> httpx2.Response:
        """A reply whose content goes on from what has been received."""
        while True:
            rest = {"Range": f"bytes={self._received}-", "If-Range": self._validator} if self._validator else {}
            try:
                response = self._follow(rest if self._received else {})
            except (httpx2.InvalidURL, UnicodeError):
                raise self._error("not a valid address") from None
            except httpx2.TransportError as error:
                cause = f"cannot download it: {_cause(error)}"
                if not self._received and not isinstance(error, httpx2.ReadError | httpx2.RemoteProtocolError):
                    raise self._error(cause) from None
                self._pause(cause)
                continue
            status, headers = response.status_code, response.headers
            if status == HTTPStatus.OK:
                self._start_again(headers)
                return response
            if status == HTTPStatus.PARTIAL_CONTENT and self._is_the_rest(headers):
                return response
            response.close()
            if status in (HTTPStatus.PARTIAL_CONTENT, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE) and self._validator:
                self._validator = None  # so that the whole is asked for
                continue
            cause = f"the server answers {status} {httpx2.codes.get_reason_phrase(status)}".strip()
            if status not in BUSY:
                raise self._error(cause)
            asked = headers.get("Retry-After", "")
            self._pause(cause, min(float(asked), LONGEST_PAUSE) if asked.isdecimal() else 0)

    def _follow(self, headers: dict[str, str]) -> httpx2.Response:
        """Every try starts from the address given, as the one that it redirects to may have expired."""
        route = _Route(self.name)
        request = self._client.build_request("GET", self._signed, headers=headers, extensions={"trace": route.trace})
        for _ in range(MOST_REDIRECTS + 1):
            route.check(request.url)
            response = self._client.send(request, stream=True)
            self._exits.callback(response.close)
            if response.next_request is None:
                return response
            response.close()
            request = response.next_request
        raise self._error(f"it redirects more than {MOST_REDIRECTS} times")

    def _start_again(self, headers: httpx2.Headers) -> None:
        is_plain, length = _is_plain(headers), headers.get("Content-Length", "")
        self._received, self.size = 0, int(length) if is_plain and length.isdecimal() else None
        tag, date = headers.get("ETag"), headers.get("Last-Modified")
        self.version = f"{tag or date} {length}" if tag or date else None
        validator = tag if tag and not tag.startswith("W/") else date
        self._validator = validator if is_plain and validator and validator.isascii() else None

    def _is_the_rest(self, headers: httpx2.Headers) -> bool:
        """Some servers ignore If-Range, and would send the rest of another video."""
        part, _, size = headers.get("Content-Range", "").partition("/")
        stated = {headers.get("ETag"), headers.get("Last-Modified")} - {None}
        is_same = self._validator in (stated or {self._validator}) and size == str(self.size or size)
        return is_same and _is_plain(headers) and part.startswith(f"bytes {self._received}-")

    def _pause(self, cause: str, at_least: float = 0) -> None:
        if (seconds := next(self._pauses, None)) is None:
            raise self._error(f"{cause}, in the last of {len(PAUSES) + 1} tries") from None
        log.debug("%s: %s; trying again", self.name, cause)
        time.sleep(max(seconds, at_least))

    def _error(self, cause: str) -> VideoError:
        return VideoError(f"{self.name}: {cause}")


class _Route:
    """The servers that one request has been sent to. After a public one, none may be private or local."""

    def __init__(self, name: str) -> None:
        self._name, self._host, self._scheme = name, "", ""
        self._has_been_public = self._is_direct = False

    def check(self, url: httpx2.URL) -> None:
        """Before a connection is opened."""
        if url.scheme not in ("http", "https"):
            raise self._refusal("to an address that is neither http nor https")
        if (self._scheme, url.scheme) == ("https", "http"):
            raise self._refusal(f"from https to http, at {url.host}")
        if self._host and not self._is_direct:  # only the proxy knows where it connected, so the name must tell
            addresses = _addresses(self._host)
            self._has_been_public |= not addresses or any(map(_is_public, addresses))
        self._host, self._scheme, self._is_direct = url.raw_host.decode(), url.scheme, False
        if self._has_been_public:
            self._require_public(_addresses(self._host))

    def trace(self, event: str, details: dict[str, Any]) -> None:
        """Once it is open, and before anything is sent. A name may lead elsewhere each time that it is looked up."""
        if event == "connection.connect_tcp.started":
            self._is_direct = details["host"] == self._host
        elif event == "connection.connect_tcp.complete" and self._is_direct:
            connection = details["return_value"]
            peer = connection.get_extra_info("server_addr")[0]
            if self._has_been_public and not _is_public(peer):
                connection.close()
                self._require_public([peer])
            self._has_been_public |= _is_public(peer)

    def _require_public(self, addresses: list[str]) -> None:
        if not all(map(_is_public, addresses)):
            raise self._refusal(f"from a public server to a private or local one, {self._host}")

    def _refusal(self, where: str) -> VideoError:
        return VideoError(f"{self._name}: it redirects {where}, which is not followed")


def _addresses(host: str) -> list[str]:
    """None are found for a name that only a proxy can look up."""
    with suppress(OSError, UnicodeError):
        return [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    return []


def _is_public(text: str) -> bool:
    address = ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_global


def _is_plain(headers: httpx2.Headers) -> bool:
    return headers.get("Content-Encoding", "identity").lower() == "identity"


def _cause(error: BaseException) -> str:
    """In the system's words, where it has some."""
    if isinstance(error, httpx2.TimeoutException):
        return f"the server was silent for {TIMEOUT} seconds"
    if isinstance(error, httpx2.ProxyError):
        return "the proxy refused it"
    inner: BaseException | None = error
    while inner and not isinstance(inner, OSError):
        inner = inner.__cause__ or inner.__context__
    return str(inner.strerror or inner) if isinstance(inner, OSError) else "the server gave no proper reply"
