"""Frames drawn by arithmetic alone, so that every version of every library gives the extractors the same input."""

import numpy as np

RATE, FRAMES, SAMPLES_A_FRAME = 24, 144, 16_000 / 24
TRANSITIONS = [(18, 18), (36, 36), (54, 54), (68, 80), (96, 96), (120, 120)]  # the fourth is a dissolve
SET_UPS = [0, 1, 0, 1, 2, 3, 2]


def picture(frame, width, height):
    shot = sum(frame >= end for _, end in TRANSITIONS)
    own = _set_up(SET_UPS[shot], frame, width, height)
    if 68 <= frame < 80:
        own += (_set_up(SET_UPS[shot + 1], frame, width, height) - own) * (frame - 67) / 13
    return own.round().astype(np.uint8)


def _set_up(number, frame, width, height):
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j][..., None]
    x, channel = x + frame * 0.004 * number, np.arange(3)
    waves = np.sin((5 + 3 * number) * x + 2 * channel + number) * np.cos((4 + channel + number) * y)
    return 120 + 70 * waves + 30 * np.sin(41 * x * y + 23 * y + number)


def audio(frame):
    """A tone, a pause at the dissolve, and a higher tone."""
    time = np.arange(round(frame * SAMPLES_A_FRAME), round((frame + 1) * SAMPLES_A_FRAME)) / 16_000
    loudness = 0.002 if 66 <= frame < 82 else 0.3 + 0.2 * np.sin(9 * time)
    return (loudness * np.sin(2 * np.pi * (300 if frame < 74 else 1900) * time)).astype(np.float32)


def write_shot_features(folder):
    """Four films whose scenes, of three to seven shots, each have a look of their own."""
    folder.mkdir()
    for film in range(4):
        scene = np.repeat(np.arange(12), 3 + (np.arange(12) * 7 + film) % 5)
        shot = np.arange(len(scene))[:, None]
        features = np.sin((scene[:, None] + film + 1) * np.arange(16) ** 2) + 0.3 * np.sin(shot * np.arange(16) ** 3)
        np.savez(folder / f"{film}.npz", features=features, labels=np.diff(scene), shots=shot * 100 + [0, 99])
