"""scripts/run: what it says when it cannot install."""

import shutil
import subprocess

from conftest import ROOT


def test_with_no_way_to_install_it_names_what_is_missing(tmp_path):
    for tool in ["bash", "cat", "dirname", "id", "uname"]:
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = subprocess.run(
        [ROOT / "scripts" / "run"], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.returncode == 3
    for advice in ["cmake", "libhdf5-openmpi-dev", "module", "environment.yml"]:
        assert advice in done.stderr
