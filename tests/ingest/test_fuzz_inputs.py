"""The fuzzers' seeds, and all that they have found, pass under the sanitizers."""
import subprocess

import pytest

from support.paths import BUILD, ROOT


@pytest.mark.parametrize("target", sorted(path.stem for path in ROOT.glob("tests/fuzz/*.c")))
def test_kept_inputs(target):
    inputs = sorted(ROOT.glob(f"tests/fuzz/{target}/*"))
    assert inputs
    done = subprocess.run([BUILD / "tests/fuzz" / target, *inputs], capture_output=True,
                          text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stderr
