"""The ways of going faster must not change what is found."""

import threading
from pathlib import Path
from random import Random
from unittest.mock import Mock

import films
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torchvision.models import resnet18

import tpcli
from tpcli.detection.pipeline import in_background
from tpcli.features import frame_cues_3
from tpcli.features.extractors import needs_of
from tpcli.features.sample_cues import SmallSampleCues
from tpcli.model.detector import Detector
from tpcli.model.devices import Batches
from tpcli.model.presets import PRESETS
from tpcli.model.pretrained import RESNET_50, find_encoder
from tpcli.model.resnet import standardise
from tpcli.model.zoo import find_model, read_preset
from tpcli.video import audio, chunks, frames
from tpcli.video.file import VideoFile

NEEDS = frames.Needs(pictures=frames.Sampling((32, 18), 8), deblock_below=0)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.fixture
def short_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "SHORTEST", 30)
    monkeypatch.setattr(chunks, "LONGEST", 100)


def read(monkeypatch, cores, video, excerpt=frames.WHOLE):
    """The frames as plain values, and how many threads were at work."""
    monkeypatch.setenv("TPCLI_CORES", str(cores))
    before, most, found = threading.active_count(), 0, []
    for frame in VideoFile(video).frames(NEEDS, excerpt):
        most = max(most, threading.active_count() - before)
        found.append([value.tobytes() if isinstance(value, np.ndarray) else value for value in frame])
    return found, most


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", []),
        ("open.mkv", ["-x264-params", "open-gop=1"]),
        ("late.ts", ["-output_ts_offset", "1000"]),
        ("variable.mp4", ["-vf", "select='mod(n,7)'", "-fps_mode", "vfr"]),
        ("vp9.webm", ["-c:v", "libvpx-vp9", "-deadline", "realtime", "-g", "20"]),
        ("mpeg2.ts", ["-c:v", "mpeg2video", "-bf", "2", "-g", "15"]),
    ],
)
def test_chunks_give_the_frames_of_one_pass(monkeypatch, short_chunks, name, options):
    video = films.encode(Path(name), films.cut_together(70, 90, 75), *options, rate="30000/1001")
    for excerpt in (frames.WHOLE, frames.Excerpt(range(55, 190))):
        (whole, alone), (parts, together) = (read(monkeypatch, cores, video, excerpt) for cores in (1, 2))
        assert parts == whole and alone == 0 and together > 1


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_sound_film_is_opened_once_for_each_decoder_and_not_decoded_again(monkeypatch, short_chunks, name):
    video, opening = films.encode(Path(name), films.cut_together(70, 90, 75)), Mock(wraps=chunks.open_video)
    monkeypatch.setattr("tpcli.video.file.decode", None)
    monkeypatch.setattr(chunks, "open_video", opening)
    assert len(read(monkeypatch, 2, video)[0]) == 235 and opening.call_count in (1, 2)


def test_keyframes_that_refresh_only_part_of_the_picture(monkeypatch, short_chunks):
    video = films.encode(Path("a.mp4"), films.shot(0, 200), "-x264-params", "intra-refresh=1")
    assert read(monkeypatch, 2, video)[0] == read(monkeypatch, 1, video)[0]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("fault", ["damaged near", "cut short"])
def test_chunks_give_the_frames_and_the_warning_of_one_pass(monkeypatch, short_chunks, caplog, name, fault):
    video = films.encode(Path(name), films.cut_together(70, 90, 75), "-bf", "0", "-movflags", "+faststart")
    packets, data = films.ffprobe(video, "-show_packets")["packets"], bytearray(video.read_bytes())
    first, last = int(packets[130]["pos"]) + 200, int(packets[134]["pos"])
    data[first:last] = Random(0).randbytes(last - first)
    video.write_bytes(data if fault == "damaged near" else data[:first])
    whole, parts = ([frame[:3] for frame in read(monkeypatch, cores, video)[0]] for cores in (1, 2))
    alone, together = caplog.messages
    assert parts == whole and fault in alone and fault in together


def test_a_film_with_rare_keyframes_is_not_held_in_memory(monkeypatch, short_chunks):
    video = films.encode(Path("a.mp4"), films.shot(0, 150), "-g", "999")
    found, threads = read(monkeypatch, 8, video)
    assert (len(found), threads) == (150, 0)


def test_an_mp4_that_lacks_only_the_end_of_its_audio_is_reported(monkeypatch, caplog):
    video = films.encode(Path("a.mp4"), films.shot(0, 50), "-movflags", "+faststart", sound="sine=d=3")
    assert len(read(monkeypatch, 1, video)[0]) == 50 and not caplog.messages
    video.write_bytes(video.read_bytes()[:-3])
    assert len(read(monkeypatch, 1, video)[0]) == 50 and "cut short" in caplog.text


@pytest.mark.parametrize(("size", "unfiltered"), [("426x240", "noref"), ("640x272", "noref"), ("640x360", "all")])
def test_pictures_below_360p_keep_the_deblocking_that_others_depend_on(size, unfiltered):
    header = VideoFile(films.encode(Path("a.mp4"), films.shot(0, 3), "-vf", f"scale={size},setsar=1")).header
    assert frames.Needs().unfiltered(header, frames.WHOLE) == unfiltered


@pytest.mark.parametrize(
    ("model", "crf", "unfiltered"), [("shot-v3", 35, "noref"), ("shot-v3", 8, "all"), ("shot-v2", 35, "all")]
)
def test_a_video_that_is_compressed_hard_is_deblocked_for_the_default_model(model, crf, unfiltered):
    header = VideoFile(
        films.encode(Path("a.mp4"), films.shot(0, 40), "-s", "640x360", "-qmax", "51", "-crf", str(crf))
    ).header
    assert needs_of([read_preset(find_model(model))]).unfiltered(header, frames.WHOLE) == unfiltered


@pytest.mark.parametrize("preset", ["shot-paper-head", "scene", "scene-paper-head"])
def test_padding_to_a_usual_length_changes_no_feature(preset):
    torch.manual_seed(0)
    detector = Detector(PRESETS[preset], preset).eval()
    cues = torch.randn(70, detector.preset.cue_width)
    dense = detector.backbone(cues[None])
    torch.testing.assert_close(
        detector.backbone.encode(cues).positions[:, :-1], dense.features[0], rtol=1e-4, atol=1e-4
    )


def test_the_folded_encoder_is_torchvisions_resnet(encoder):
    resnet, images = resnet18().eval(), torch.from_numpy(films.cut_together(1, 1)).permute(0, 3, 1, 2) / 255
    resnet.load_state_dict(load_file(find_encoder(None)))
    expected = torch.nn.Sequential(*list(resnet.children())[:7])(standardise(images))
    assert (encoder(images)[1] - expected).norm() < 0.05 * expected.norm()  # it may run in half precision


def test_a_picture_that_has_not_changed_is_not_encoded_again(encoder):
    first, second = np.random.default_rng(0).integers(256, size=(2, 128, 224, 3), dtype=np.uint8)
    almost = second.copy()
    almost[-1, -1, -1] ^= 1
    pictures, counting = [first, first, second, second, almost, first], Mock(wraps=encoder, device=encoder.device)
    rows = SmallSampleCues.describe(counting, pictures)
    assert len(counting.call_args.args[0]) == 4
    one_by_one = torch.cat([SmallSampleCues.describe(encoder, [one]) for one in pictures])
    torch.testing.assert_close(rows, one_by_one, atol=0.05, rtol=0.05)


def test_work_in_the_background_is_done_in_order_and_its_errors_are_raised():
    done = []
    with in_background(done.append) as submit:
        for number in range(50):
            submit(number)
    assert done == list(range(50))
    with pytest.raises(ZeroDivisionError), in_background(lambda number: 1 / number) as submit:
        submit(0)


def test_another_resnet_is_refused_as_the_encoder(refused, movie, resnet_50):
    folder = find_encoder(None, RESNET_50).parent
    assert "not the weights of a ResNet-18" in refused("segment", movie, "--level", "scene", "--encoder", folder)


def test_running_out_of_memory_halves_the_batch_and_changes_nothing(monkeypatch, caplog, movie):
    expected, real = tpcli.segment(movie), frame_cues_3.with_context

    def cramped(thumbnails, own, context):
        if own.stop - own.start > 40:
            raise torch.OutOfMemoryError
        return real(thumbnails, own, context)

    monkeypatch.setattr(frame_cues_3, "with_context", cramped)
    assert tpcli.segment(movie).segments("shot") == expected.segments("shot")
    assert "batches go down to 37" in caplog.text


def test_no_memory_at_all_is_an_error():
    def full(part):
        raise torch.OutOfMemoryError

    with pytest.raises(tpcli.ModelError, match="use --device cpu"):
        Batches(8).map(full, slice(0, 20))


def test_hardware_decoding_never_falls_back_to_software(refused, movie):
    assert "--hwaccel abacus: no such decoder" in refused("segment", movie, "--hwaccel", "abacus")


@needs_cuda
@pytest.mark.parametrize("hwaccel", [None, "cuda", "nvdec"])
def test_cuda_finds_the_cpus_shots_in_a_long_film(hwaccel):
    video = films.encode(Path("long.mp4"), films.cut_together(*range(30, 100)))
    on_cuda = tpcli.segment(video, device="cuda", hwaccel=hwaccel)
    assert on_cuda.segments("shot") == tpcli.segment(video, device="cpu").segments("shot")


def test_joining_audio_frames_changes_no_sample(monkeypatch):
    stereo = "aevalsrc='sin(2000*t)|sin(900*t*t)':d=4"
    video = films.encode(Path("a.mp4"), films.cut_together(100), sound=stereo)
    joined = list(audio.read_audio(video, 1))
    monkeypatch.setattr(audio, "_joined", iter)
    single = list(audio.read_audio(video, 1))
    assert len(joined) < len(single) / 10 and joined[0].start == single[0].start
    np.testing.assert_allclose(*(np.concatenate([b.samples for b in own]) for own in (joined, single)), atol=1e-6)
