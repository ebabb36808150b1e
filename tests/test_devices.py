"""What can be known of other devices on a machine that has none."""

from dataclasses import replace

from test_training import TINY, start, toy_films

from tpcli.model.presets import Schedule
from tpcli.training.dense import BackboneStage


def test_training_needs_no_foreach_kernels(monkeypatch):
    """Apple's mps has none for clipping gradients. Here torch is told that the CPU has none either."""
    for module in ("torch.utils._foreach_utils", "torch.nn.utils.clip_grad"):
        monkeypatch.setattr(f"{module}._device_has_foreach_support", lambda device: False)
    run = start(replace(TINY, backbone_schedule=Schedule(2, 20, 4, 1e-2)), "run")
    run.fit(BackboneStage(run.detector, toy_films(3, 0)))
    assert run.log[1]["loss"] < run.log[0]["loss"]
