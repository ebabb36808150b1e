"""One pass over a video's frames, through the models of every level asked for."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import torch

from tpcli.core.content import Content
from tpcli.core.cores import available
from tpcli.core.record import Level
from tpcli.core.transcript import Caption
from tpcli.detection.choices import Choice
from tpcli.detection.levels import EventFinder, SceneFinder, ShotFinder
from tpcli.features.content import ContentMeter
from tpcli.features.encoder import ImageEncoder, load_encoder
from tpcli.model.detector import Detector
from tpcli.model.devices import choose_device, on_host, watching_gpu
from tpcli.model.zoo import load_model
from tpcli.video.frames import Frame
from tpcli.video.signature import SignatureBuilder
from tpcli.video.timeline import Timeline

T = TypeVar("T")

MOST_WAITING = 4  # calls


@watching_gpu()
def find_levels(
    batches: Iterator[list[Frame]],
    choices: dict[str, Choice],
    device_name: str,
    encoder_file: Path | None,
    report: Callable[[int], None],
    with_signature: bool = False,
    captions: Sequence[Caption] = (),
) -> tuple[Timeline, dict[str, Level], Content]:
    """`choices` holds the shot level and any others. `report` gets the frames done. `captions` are for scenes."""
    device = choose_device(device_name)
    models = {name: (loaded(c, device), c.threshold) for name, c in choices.items()}
    encoder = load_encoder(encoder_file, device) if encoder_file else None
    shots, timeline = ShotFinder(*models["shot"], encoder), Timeline()
    events = EventFinder(*models["event"], encoder) if "event" in models else None
    scenes = SceneFinder(*models["scene"], encoder, captions) if "scene" in models else None
    meter, signature, cores = ContentMeter(), SignatureBuilder(), available()
    heavy = any(choice.preset.sees == "pictures" for choice in choices.values())
    threads = cores if heavy else max(1, cores // 4) if encoder else 1
    last_threads = min(cores, 2 * threads)  # for what is left when the decoders have ended

    with torch.inference_mode(), _feeding(events, _worth_a_thread(encoder, cores)) as push_events:

        def push(frames: list[Frame]) -> None:
            push_events(frames)
            cuts = shots.push(frames)
            if scenes:
                scenes.push(frames, cuts, shots.detection.settled)

        with _threads(threads):
            for frames in batches:
                push(frames)
                timeline.extend(frames)
                meter.push(frames, thumbnails := on_host([frame.thumbnail for frame in frames]))
                if with_signature:
                    signature.push(frames, thumbnails)
                report(len(timeline))
        with _threads(last_threads):
            push([])  # the empty batch flushes every stage

    with torch.inference_mode(), _threads(last_threads):
        found = {"shot": shots.level(timeline)}
        for level, finder in (("event", events), ("scene", scenes)):
            if finder:
                found[level] = finder.level(timeline, found["shot"].boundaries)
    content = meter.content([boundary.span for boundary in found["shot"].boundaries])
    return timeline, found, replace(content, signature=signature.signature() if with_signature else None)


def _worth_a_thread(encoder: ImageEncoder | None, cores: int) -> bool:
    """Events gain by one where the decoders leave it a core, or where a slow encoder would keep them waiting."""
    is_slow = encoder is not None and encoder.dtype == torch.float32
    return cores > (1 if is_slow else 2)


def _feeding(events: EventFinder | None, apart: bool) -> AbstractContextManager[Callable[[list[Frame]], object]]:
    if events is None:
        return nullcontext(lambda frames: None)
    return in_background(torch.inference_mode()(events.push)) if apart else nullcontext(events.push)


def loaded(choice: Choice, device: torch.device) -> Detector:
    return _loaded(choice.path, choice.path.stat().st_mtime_ns, device)


@lru_cache(4)
def _loaded(path: Path, changed: int, device: torch.device) -> Detector:
    """A process loads its models once for all its videos, or again if a file has `changed`."""
    return load_model(path).to(device)


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """Leave cores to the decoder: torch's idle threads spin, and slow a busy one down."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(count, before))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def in_background(work: Callable[[T], object]) -> Iterator[Callable[[T], None]]:
    """Yield a function that has `work` done in order in another thread. A later call, or the end, raises its errors."""
    waiting: deque[Future[object]] = deque()
    thread = ThreadPoolExecutor(1)

    def submit(argument: T) -> None:
        waiting.append(thread.submit(work, argument))
        if len(waiting) > MOST_WAITING:
            waiting.popleft().result()

    try:
        yield submit
        for call in waiting:
            call.result()
    finally:
        thread.shutdown(cancel_futures=True)
