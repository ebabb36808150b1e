"""The pretrained encoders are the same files whenever they are fetched."""

import hashlib
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub as hub
import pytest

from tpcli.model.pretrained import FILE, RESNET_18, RESNET_50, find_encoder


@pytest.fixture
def cache(monkeypatch):
    """The encoder's folder in a hub cache whose main branch has moved on to other weights."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path.cwd()))
    folder, later = Path("models--timm--resnet18.a1_in1k"), "f" * 40
    write(folder / "refs" / "main", later)
    write(folder / "snapshots" / later / FILE, "later")
    return folder


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_a_later_upload_in_the_cache_is_passed_over(cache):
    write(cache / "snapshots" / RESNET_18.revision / FILE, "pinned")
    assert find_encoder(None).read_text() == "pinned"


def test_the_pinned_revision_is_downloaded(cache, monkeypatch):
    monkeypatch.setattr(hub, "get_hf_file_metadata", lambda url, timeout: SimpleNamespace(size=1))
    monkeypatch.setattr(hub, "hf_hub_download", lambda repository, name, revision="main": write(Path(name), revision))
    assert find_encoder(None).read_text() == RESNET_18.revision


def test_the_revisions_hold_the_weights_that_the_models_were_made_with(encoder, resnet_50):
    digests = [hashlib.sha256(find_encoder(None, each).read_bytes()).hexdigest() for each in (RESNET_18, RESNET_50)]
    assert [digest[:16] for digest in digests] == ["80c49dee3da4822c", "773525d5821de224"]
