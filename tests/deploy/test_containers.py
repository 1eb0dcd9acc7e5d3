"""The site's preload stays out of containers. `make check-containers` has the real runtimes."""
import shutil
import subprocess

import pytest

from support.paths import COLLECTOR

SITE = {"AP_SITE_PRELOAD": str(COLLECTOR)}


@pytest.mark.parametrize("name, env, before, after", [
    ("apptainer", SITE, "{}", ""),
    ("singularity", SITE, "libm.so.6:{}", "libm.so.6"),
    ("podman", SITE, "{} libm.so.6 libdl.so.2:{}:librt.so.1", "libm.so.6 libdl.so.2:librt.so.1"),
    ("apptainer", {"AP_DISABLE": "1"}, "{}:libm.so.6", "libm.so.6"),
    ("apptainer", {"AP_DISABLE": "0"}, "{}", "{}"),
    ("solver", SITE, "{}", "{}"),
])
def test_a_runtime_does_not_pass_the_sites_preload_on(name, env, before, after):
    """printenv stands in for the runtime."""
    done = subprocess.run([name, "LD_PRELOAD"], executable=shutil.which("printenv"), text=True,
                          env=env | {"LD_PRELOAD": before.replace("{}", str(COLLECTOR))},
                          capture_output=True)
    assert (done.stdout, done.stderr) == (after.format(COLLECTOR) + "\n", "")
