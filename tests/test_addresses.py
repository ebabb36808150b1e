"""Downloads, from a server on this machine. Where a redirect may lead is tested with no network at all."""

import csv
import gzip
import io
import json
import logging
import os
import shutil
import socket
import threading
import traceback
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import films
import httpcore2
import pytest
from films import kept
from test_inputs import FRAMES, SHOTS, clip_frames, saved

import tpcli
from tpcli.batch.worker import attempt
from tpcli.core.errors import VideoError
from tpcli.core.progress import silent
from tpcli.core.settings import DetectSettings
from tpcli.results.destination import Destination
from tpcli.results.processing import Plan
from tpcli.video import transfer
from tpcli.video.download import download, file_name
from tpcli.video.inputs import Input
from tpcli.video.probe import fingerprint

CONTENT = bytes(range(256)) * 40
WHOLE = {"Content-Length": len(CONTENT), "ETag": '"one"'}


class Handler(SimpleHTTPRequestHandler):
    """A path's `replies` are given in turn, and the last for ever. Any other path names a file."""

    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.ranges.append((self.headers["Range"], self.headers["If-Range"]))
        if not (replies := self.server.replies.get(self.path.partition("?")[0])):
            return super().do_GET()
        status, headers, *content = replies.pop(0) if replies[1:] else replies[0]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.writelines(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return films.encode(tmp_path_factory.mktemp("short") / "short.mp4", FRAMES, sound="sine=d=2.4")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """No proxy is used, and no pause is waited out."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=(made := []).append))
    return made


@pytest.fixture
def site(tmp_path_factory, short):
    shutil.copy(short, served := tmp_path_factory.mktemp("served"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        server.served, server.asked, server.ranges, server.replies = served, [], [], {}
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def fetched(address):
    download(address, Path("copy"), silent)
    return Path("copy").read_bytes()


def test_one_request_gives_clips_and_leaves_no_copy(site, run, refused, short):
    address = f"{site.address}/short.mp4"
    run("segment", f"{address}?take=1", "--format", "clips", "--format", "csv")
    assert clip_frames(".", "mp4") == [list(range(*shot)) for shot in SHOTS]
    assert (saved("short").video.source, saved("short").video.fingerprint) == (address, fingerprint(short))
    assert address in Path("short.shot.csv").read_text()
    assert f"came from {address}" in refused("split", "short.tpcli.json", "--out", "again")
    run("export", "short.tpcli.json", "--video", short, "--format", "stills")
    assert site.asked == ["/short.mp4?take=1"]


def test_a_copy_is_kept_for_a_format_that_points_at_it(site, run, refused):
    assert "give --out a folder" in refused("segment", f"{site.address}/short.mp4", "--format", "otio", "--out", "-")
    assert not site.asked
    run("segment", f"{site.address}/short.mp4", "--out", "cuts.otio")
    copy = Path("short.download/short.mp4").absolute()
    assert copy.as_uri() in Path("cuts.otio").read_text() and fingerprint(copy) == saved("short").video.fingerprint


def test_its_query_is_stored_and_printed_nowhere(site, run):
    site.replies["/moved.mp4"] = [(302, {"Location": "/gone.mp4?signature=SECRET"})]
    formats = [f"--format={name}" for name in ("csv", "json", "html", "otio", "clips")]
    addresses = [f"{site.address}/{name}.mp4?signature=SECRET x#SECRET" for name in ("short", "gone", "moved")]
    told = run("segment", *addresses, *formats, "--manifest", "all.jsonl", status=1).output
    told += run("segment", addresses[0]).output + run("split", addresses[1][:-9], "--out", "o", status=1).output
    assert "SECRET" not in told and "Wrote short.shot.csv" in told
    assert not [path for path in Path().rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]
    Path("old.tpcli.json").write_text(Path("short.tpcli.json").read_text().replace('mp4", "query', 'mp4?SECRET", "q'))
    assert "SECRET" in Path("old.tpcli.json").read_text() and "SECRET" not in saved("old").to_json()


def test_a_download_replaces_neither_a_person_s_file_nor_another_query_s_results(site, run, refused, movie):
    Path("short.download").mkdir()
    (mine := Path("short.download/short.mp4")).write_text("mine")
    assert "tpcli did not write it" in refused("segment", f"{site.address}/short.mp4?id=1")
    assert mine.read_text() == "mine"
    mine.unlink()
    run("segment", f"{site.address}/short.mp4?id=1")
    run("segment", f"{site.address}/short.mp4?id=1&signed=anew")
    shutil.copy(movie, site.served / "short.mp4")
    assert "another video" in refused("segment", f"{site.address}/short.mp4?id=2")
    assert kept(saved("short")) == SHOTS and not mine.exists()


def test_python_takes_one_as_it_is_typed(site):
    shutil.copy(site.served / "short.mp4", site.served / "café 1.mp4")
    assert kept(tpcli.segment(f"{site.address}/café 1.mp4")) == SHOTS and not list(Path().iterdir())


def test_a_bad_one_gets_one_line_and_no_other_is_opened(site, refused):
    (site.served / "page.mp4").write_text("<html>" * 99)
    (site.served / "list.mp4").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{site.address}/short.mp4\n")
    causes = {"gone": "answers 404", "page": "not a readable video"}
    causes |= {"list": "a playlist"}
    for name, cause in causes.items():
        line = refused("segment", f"{site.address}/{name}.mp4")
        assert line.startswith(f"Error: {site.address}/{name}.mp4: ") and cause in line
    assert "lists the address" in refused("segment", site.served / "list.mp4")
    assert site.asked == [f"/{name}.mp4" for name in causes] and not list(Path().iterdir())


def test_ffmpeg_may_not_open_one_that_a_playlist_hides(site, refused):
    tag = b"ID3\4\0\0\0\0\0\x0a" + bytes(10)
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{site.address}/short.mp4\n#EXT-X-ENDLIST\n"
    Path("tagged.m3u8").write_bytes(tag + playlist.encode())
    assert "tagged.m3u8" in refused("segment", "tagged.m3u8") and not site.asked


def test_a_dead_one(refused):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/a.mp4"
        assert refused("segment", address) == f"Error: {address}: cannot download it: Connection refused"


def test_a_list_is_a_batch_that_goes_on_past_a_bad_line(site, run, short):
    Path("list.txt").write_text(f"{site.address}/short.mp4?a\ngone.mp4\n{site.address}/short.mp4?b\n{short}\n")
    result = run("segment", "--from-list", "list.txt", "--out", "out", "--manifest", "all.csv", status=1)
    assert "3 done, 0 skipped, 1 failed" in result.stdout and "gone.mp4: no such file" in result.stderr
    rows = csv.DictReader(io.StringIO(Path("all.csv").read_text()))
    assert [(int(row["start_frame"]), int(row["end_frame"])) for row in rows] == 3 * SHOTS
    tables = list(Path("out").glob("*.csv"))
    sources = {json.loads(path.read_text())["video"].get("source") for path in Path("out").glob("*.json")}
    assert sources == {f"{site.address}/short.mp4", None} and len(tables) == 3


def test_redirects_are_followed_and_the_address_given_names_the_results(site, run):
    site.replies["/talk.mp4"] = [(301, {"Location": f"{site.address}/again"})]
    site.replies["/again"] = [(307, {"Location": "short.mp4?signature=1"})]
    run("segment", f"{site.address}/talk.mp4")
    assert (kept(saved("talk")), saved("talk").video.source) == (SHOTS, f"{site.address}/talk.mp4")
    assert site.asked == ["/talk.mp4", "/again", "/short.mp4?signature=1"]


def test_a_compressed_reply_is_unpacked(site):
    packed = gzip.compress(CONTENT)
    site.replies["/a"] = [(200, {"Content-Encoding": "gzip", "Content-Length": len(packed)}, packed)]
    assert fetched(f"{site.address}/a") == CONTENT


def test_a_proxy_is_used(site, monkeypatch):
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("http_proxy", site.address)
    site.replies[address := f"{site.address}/a"] = [(200, WHOLE, CONTENT)]  # only a proxy is sent the whole address
    assert fetched(address) == CONTENT and site.asked == [address]


def test_a_busy_server_is_asked_again_when_it_says(site, pauses):
    site.replies["/a"] = [(503, {}), (429, {"Retry-After": 7}), (503, {"Retry-After": 9999}), (200, WHOLE, CONTENT)]
    assert fetched(f"{site.address}/a") == CONTENT and pauses == [0.5, 7, 60]


def rest(start, content=CONTENT, tag='"one"'):
    return 206, {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}", "ETag": tag}, content[start:]


@pytest.mark.parametrize(
    ("later", "ranges", "content"),
    [
        ([rest(1000)], ["bytes=1000-"], CONTENT),
        ([(*rest(1000)[:2], CONTENT[1000:3000]), rest(3000)], ["bytes=1000-", "bytes=3000-"], CONTENT),
        ([(200, WHOLE, CONTENT)], ["bytes=1000-"], CONTENT),
        ([rest(500), (200, WHOLE, CONTENT)], ["bytes=1000-", None], CONTENT),
        ([rest(1000, CONTENT[::-1], '"two"'), (200, {}, b"new")], ["bytes=1000-", None], b"new"),
    ],
    ids=["resumed", "twice", "no ranges", "the wrong range", "changed"],
)
def test_a_broken_transfer_gives_the_whole_of_one_video(site, later, ranges, content):
    site.replies["/a"] = [(200, WHOLE, CONTENT[:1000]), *later]
    assert fetched(f"{site.address}/a") == content
    assert site.ranges[1:] == [(part, part and '"one"') for part in ranges]


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        ((503, {}), "answers 503 Service Unavailable, in the last of 6 tries", 6),
        ((200, WHOLE, CONTENT[:1000]), "broke off after 1,000 of 10,240 bytes, in the last of 6 tries", 6),
        ((302, {"Location": "/a?SECRET"}), "redirects more than 20 times", 21),
        ((302, {"Location": "/b?SECRET", "bad header?SECRET": ""}), "the server gave no proper reply", 6),
        ((200, {"Content-Encoding": "gzip"}, CONTENT), "compressed reply is damaged", 1),
    ],
)
def test_it_gives_up_in_the_end_and_no_log_or_error_has_the_query(site, caplog, reply, cause, requests):
    caplog.set_level(logging.DEBUG)
    site.replies["/a"], address = [reply], f"{site.address}/a?SECRET"
    with pytest.raises(VideoError, match=cause) as raised:
        fetched(address)
    assert len(site.asked) == requests
    assert "SECRET" not in caplog.text + "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("talk%3A%20why%3F.mp4", "talk why .mp4"),
        ("10:30*.mp4.", "10 30 .mp4"),
        ("aux.mp4", "_aux.mp4"),
        ("..%5C..%2F.a.mp4", "a.mp4"),
        ("%D9%85%DB%8C%E2%80%8C%D8%B1%D9%88%D9%85.mp4", "می\u200cروم.mp4"),
    ],
)
def test_its_file_s_name_is_one_that_windows_takes(path, name):
    assert file_name(f"http://127.0.0.1/{path}?a=b") == name == PureWindowsPath(name).name


class TestWhereARedirectMayLead:
    """Names and connections are both stand-ins here, and a real connection fails the test."""

    @pytest.fixture(autouse=True)
    def network(self, monkeypatch):
        self.names = {"films.test": "93.184.215.14", "store.test": "93.184.215.15", "nas.test": "192.168.1.2"}
        self.peers, self.redirects, self.connected, self.sent = {}, [], [], []
        test = self

        class Connection(httpcore2.MockStream):
            def __init__(self, host):
                self.host, moved = host, test.redirects and f"302 Found\r\nLocation: {test.redirects.pop(0)}"
                super().__init__([f"HTTP/1.1 {moved or '200 OK'}\r\nContent-Length: 2\r\n\r\nok".encode()])
                test.connected.append(host)

            def write(self, content, timeout=None):
                test.sent += [self.host] * content.startswith(b"GET")

            def get_extra_info(self, name):
                return ((test.names | test.peers).get(self.host, self.host), 80) if name == "server_addr" else None

        def look_up(host, *_, **__):
            if host == "unknown.test":
                raise socket.gaierror
            return [(0, 0, 0, "", (self.names.get(host, host), 0))]

        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        monkeypatch.setattr(socket, "create_connection", lambda *_, **__: pytest.fail("a real connection"))
        monkeypatch.setattr(httpcore2.SyncBackend, "connect_tcp", lambda _, host, **__: Connection(host))

    @pytest.mark.parametrize(
        ("start", "redirects"),
        [
            ("http://films.test", ["https://store.test/a", "https://films.test/b"]),
            ("http://nas.test", ["http://10.0.0.1/a", "https://store.test/a"]),
        ],
    )
    def test_what_is_followed(self, start, redirects):
        self.redirects += redirects
        assert fetched(start) == b"ok" and len(self.sent) == 3

    @pytest.mark.parametrize(
        "host", ["nas.test", "127.0.0.1", "10.0.0.1", "169.254.0.1", "100.64.0.1", "[::1]", "[::ffff:100.64.0.1]"]
    )
    def test_never_from_a_public_server_to_a_private_one(self, host):
        self.redirects += ["http://films.test/a", f"http://{host}/a?SECRET"]
        with pytest.raises(VideoError, match="from a public server to a private or local one") as raised:
            fetched("http://nas.test/a")
        assert self.connected == ["nas.test", "films.test"] and "SECRET" not in str(raised.value)

    @pytest.mark.parametrize(
        ("place", "cause"), [("http://films.test/b", "from https to http"), ("ftp://films.test/b", "neither http nor")]
    )
    def test_never_to_a_lesser_scheme(self, place, cause):
        self.redirects.append(place)
        with pytest.raises(VideoError, match=cause):
            fetched("https://films.test/a")
        assert self.connected == ["films.test"]

    @pytest.mark.parametrize(
        ("start", "peers"),
        [("films.test", {"store.test": "10.0.0.1"}), ("nas.test", {"nas.test": "93.184.215.16", "store.test": "::1"})],
    )
    def test_a_name_that_leads_elsewhere_than_it_said_is_sent_nothing(self, start, peers):
        self.peers, self.redirects = peers, ["http://store.test/a"]
        with pytest.raises(VideoError, match="private or local"):
            fetched(f"http://{start}/a")
        assert self.sent == [start]

    @pytest.mark.parametrize("start", ["films.test", "unknown.test"])
    def test_a_private_proxy_changes_nothing(self, monkeypatch, start):
        monkeypatch.delenv("no_proxy")
        monkeypatch.setenv("http_proxy", "http://10.0.0.9:3128")
        self.redirects += ["http://store.test/a"]
        assert fetched(f"http://{start}/a") == b"ok"
        self.redirects += ["http://nas.test/a"]
        with pytest.raises(VideoError, match="private or local"):
            fetched(f"http://{start}/a")
        assert self.connected == ["10.0.0.9"] * 3


def test_a_batch_skips_an_address_only_while_its_server_says_that_it_is_the_same(site, short):
    def attempted(**headers):
        site.replies["/a.mp4"] = [(200, headers, short.read_bytes())]
        return attempt(Input.parse(f"{site.address}/a.mp4"), Plan(DetectSettings(), Destination(Path()))).result.skipped

    assert [attempted(ETag=tag) for tag in ('"one"', '"one"', '"two"', '"two"')] == [False, True, False, True]
    assert [attempted(), attempted()] == [False, False]
