"""Speech recognition: Silero's voice activity detector finds the speech, and Whisper writes it down.

Whisper invents text over silence and music, so it hears only the stretches in which there is a voice.
"""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from statistics import mode
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.core.transcript import Caption
from tpcli.model.pretrained import WHISPER, load_pretrained
from tpcli.video.audio import SAMPLE_RATE

STEP = 512  # samples that the voice activity detector takes at once
STEPS_A_SECOND = SAMPLE_RATE / STEP
LONGEST_WINDOW = int(29 * STEPS_A_SECOND)  # steps; Whisper hears 30 s at once
LEAD = int(0.3 * STEPS_A_SECOND)  # steps kept before and after a voice
LEAST_VOICE = 1.0  # seconds in a window
BRIEF_VOICE = 5.0  # seconds; so little may be a cry or a song, and its words count only if Whisper is sure of them
LEAST_LOG_PROBABILITY = -1.0  # as in Whisper's own decoder
LEAST_VOICED_SHARE = 0.2  # of a caption's time
WINDOWS_AT_ONCE = 8
MOST_TOKENS = 224  # for one window
MOST_COMPRESSIBLE = 2.4  # as in Whisper's own decoder: text that shrinks more is a loop


class Window(NamedTuple):
    start: float  # seconds
    samples: np.ndarray
    voiced: np.ndarray  # at each step


def transcribe(sound: Iterable[np.ndarray], device: torch.device, report: Callable[[float], None]) -> list[Caption]:
    """`sound` is mono samples with no gap, in pieces of any length. `report` gets the seconds done."""
    windows, whisper, captions, rests = speech_windows(sound), None, list[Caption](), list[Window]()
    while batch := [*rests, *islice(windows, WINDOWS_AT_ONCE - len(rests))]:
        whisper = whisper or Whisper(device)
        heard, rests = whisper.captions(batch)
        captions += heard
        report(batch[-1].start + len(batch[-1].samples) / SAMPLE_RATE)
    return sorted(captions)


def speech_windows(sound: Iterable[np.ndarray]) -> Iterator[Window]:
    """Each starts just before a voice, and ends in a pause."""
    held: list[tuple[np.ndarray, float]] = []
    first = 0  # the number of the first step held
    for step in _with_voice_odds(sound):
        held.append(step)
        if len(held) == LEAD + 1 and step[1] < 0.5:
            del held[0]
            first += 1
        elif len(held) >= LONGEST_WINDOW:
            late = np.array([odds for _, odds in held[LONGEST_WINDOW * 2 // 3 :]])
            pause = len(held) - 1 - int(np.convolve(late + 0.05, np.ones(LEAD), "valid")[::-1].argmin()) - LEAD // 2
            yield from _window(first, held[:pause])
            held, first = held[pause:], first + pause
            while len(held) > LEAD and max(odds for _, odds in held[: LEAD + 1]) < 0.5:
                held, first = held[1:], first + 1
    yield from _window(first, held)


def _window(first: int, steps: list[tuple[np.ndarray, float]]) -> Iterator[Window]:
    voiced = np.array([odds >= 0.5 for _, odds in steps])
    if voiced.sum() >= LEAST_VOICE * STEPS_A_SECOND:
        length = np.flatnonzero(voiced)[-1] + LEAD
        yield Window(
            first / STEPS_A_SECOND, np.concatenate([samples for samples, _ in steps[:length]]), voiced[:length]
        )


def _with_voice_odds(sound: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, float]]:
    threads = torch.get_num_threads()
    from silero_vad import load_silero_vad

    torch.set_num_threads(threads)  # importing it sets them to one
    detector, rest = load_silero_vad(onnx=True), np.zeros(0, np.float32)
    for piece in sound:
        samples = np.concatenate([rest, piece])
        whole, rest = np.split(samples, [len(samples) - len(samples) % STEP])
        for step in whole.reshape(-1, STEP):
            yield step, float(detector(torch.from_numpy(step), SAMPLE_RATE))


class Whisper:
    """The language is that of most of the first windows."""

    def __init__(self, device: torch.device) -> None:
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        self.processor, self.model = load_pretrained(WHISPER, WhisperProcessor, WhisperForConditionalGeneration)
        self.model.to(device)
        self.language: str | None = None

    @torch.inference_mode()
    def captions(self, windows: list[Window]) -> tuple[list[Caption], list[Window]]:
        """Also returns what is left to hear of the windows."""
        heard = self.processor([window.samples for window in windows], sampling_rate=SAMPLE_RATE, return_tensors="pt")
        encoded = self.model.get_encoder()(heard.input_features.to(self.model.device))
        if self.language is None:
            self.language = self.processor.decode([mode(self.model.detect_language(encoder_outputs=encoded).tolist())])
        tokens = self.model.generate(
            encoder_outputs=encoded,
            language=self.language,
            task="transcribe",
            return_timestamps=True,
            force_unique_generate_call=True,
            max_new_tokens=MOST_TOKENS,
        )
        captions, rests = list[Caption](), list[Window]()
        for window, states, own in zip(windows, encoded.last_hidden_state, tokens, strict=True):
            is_brief = window.voiced.sum() < BRIEF_VOICE * STEPS_A_SECOND
            if not is_brief or self._log_probability(states, own) >= LEAST_LOG_PROBABILITY:
                phrases = self._phrases(own, len(window.samples) / SAMPLE_RATE)
                captions += _spoken(window, phrases)
                rests += _rest(window, phrases)
        return captions, rests

    def _log_probability(self, states: Tensor, tokens: Tensor) -> float:
        """The mean over the words' tokens, which are numbered below the special ones."""
        logits = self.model(encoder_outputs=(states[None],), decoder_input_ids=tokens[None, :-1]).logits[0]
        is_word = tokens[1:] < self.model.config.eos_token_id
        return -float(F.cross_entropy(logits[is_word], tokens[1:][is_word]))

    def _phrases(self, tokens: Tensor, length: float) -> list[Caption]:
        """Whisper writes a time before and after each. A last one with no end was cut off, unless it is alone."""
        text = self.processor.decode(tokens.tolist(), skip_special_tokens=True, decode_with_timestamps=True)
        found = re.findall(r"<\|([\d.]+)\|>([^<]+)(?:<\|([\d.]+)\|>)?", text)
        return [
            Caption(float(start), min(float(end or length), length), " ".join(words.split()))
            for start, words, end in found
            if end or len(found) == 1
        ]


def _spoken(window: Window, phrases: list[Caption]) -> Iterator[Caption]:
    """On the sound's own clock, without the phrases that fall on no voice, or in which Whisper loops."""
    for before, (start, end, words) in zip([Caption(0, 0, ""), *phrases], phrases, strict=False):
        voiced = window.voiced[int(start * STEPS_A_SECOND) : int(end * STEPS_A_SECOND) + 1]
        is_loop = words == before.text or len(words.encode()) > MOST_COMPRESSIBLE * len(zlib.compress(words.encode()))
        if words and len(voiced) and voiced.mean() >= LEAST_VOICED_SHARE and not is_loop:
            start += int(voiced.argmax()) / STEPS_A_SECOND
            yield Caption(round(window.start + start, 2), round(window.start + max(start, end), 2), words)


def _rest(window: Window, phrases: list[Caption]) -> Iterator[Window]:
    """Whisper may stop before a window's last phrase, which it then expects to hear again."""
    done = int(phrases[-1].end * STEPS_A_SECOND) if phrases else 0
    if done >= STEPS_A_SECOND and window.voiced[done:].sum() >= LEAST_VOICE * STEPS_A_SECOND:
        yield Window(window.start + done / STEPS_A_SECOND, window.samples[done * STEP :], window.voiced[done:])
