"""Includes point one way."""

import re

from conftest import ROOT

SOURCE_SUFFIXES = {".c", ".h", ".cu", ".cuh", ".inc"}


def includes_under(folder):
    return [
        (path, included)
        for path in folder.rglob("*")
        if path.suffix in SOURCE_SUFFIXES
        for included in re.findall(r'#include [<"](.+)[>"]', path.read_text())
    ]


def test_only_the_device_layer_names_cuda():
    everything = includes_under(ROOT / "common") + includes_under(ROOT / "miniapps")
    cuda = re.compile(r"cuda|cublas|cub/|thrust/|nvtx|cooperative_groups")
    folders = {path.parent for path, included in everything if cuda.match(included)}
    assert folders == {ROOT / "common" / "gpu"}


def test_no_include_climbs_out_of_its_folder():
    """The build gives common/ no mini-app's folder, and a mini-app only its own."""
    everything = includes_under(ROOT / "common") + includes_under(ROOT / "miniapps")
    assert [path for path, included in everything if ".." in included] == []
