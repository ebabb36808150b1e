"""What the scene model hears of a track that is late, short or miswired."""

from pathlib import Path

import films
import numpy as np
import pytest
import torch

from tpcli.features.audio_cues import Spectrogram, audio_cues
from tpcli.video.file import VideoFile
from tpcli.video.frames import Needs


def frames_with(*sound):
    picture = ("-f", "lavfi", "-i", "color=s=16x16:d=12")
    films.ffmpeg(*picture, *sound, "-c:v", "rawvideo", "-c:a", "pcm_s16le", "a.nut")
    return list(VideoFile(Path("a.nut")).frames(Needs(audio_track=0)))


@pytest.mark.parametrize(("start", "length"), [(1.5, 10.5), (0, 9)])
def test_a_steady_sound_that_starts_late_or_ends_early_says_nothing_of_scenes(start, length):
    spectrogram = Spectrogram()
    spectrogram.push(frames_with("-itsoffset", start, "-f", "lavfi", "-i", f"anoisesrc=c=pink:seed=1:d={length}"))
    assert not audio_cues(spectrogram.decibels(), torch.tensor([1.5, 3, 4.5, 3])).any()


def test_stereo_in_opposite_phase_is_heard_as_if_it_were_in_phase():
    def heard(sign):
        frames = frames_with("-f", "lavfi", "-i", f"aevalsrc=sin(2000*t)/2|{sign}sin(2000*t)/2:d=2:s=16000")
        return np.concatenate([frame.audio for frame in frames])

    expected = heard("")
    assert expected.max() > 0.4
    np.testing.assert_allclose(heard("-"), expected, atol=1e-4)
