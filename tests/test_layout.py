"""The layers that docs/architecture.md draws. pyproject.toml states them for import-linter."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_imports_point_one_way():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0 and "1 kept" in checked.stdout, checked.stdout


def test_no_module_lies_loose():
    assert {path.name for path in (ROOT / "tpcli").glob("*.py")} == {"__init__.py", "__main__.py"}
