"""Assay under ReFrame: ASSAY_BIN=build/bin reframe -c contrib/reframe_check.py -r"""

# ruff: noqa: RUF012 (ReFrame asks for lists)
import json
import os
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import (
    parameter,
    performance_function,
    run_after,
    sanity_function,
    variable,
)

BIN = Path(os.environ["ASSAY_BIN"]).resolve()


@rfm.simple_test
class Assay(rfm.RunOnlyRegressionTest):
    app = parameter(sorted(path.name.removeprefix("assay-") for path in BIN.glob("assay-*")))
    case = variable(str, value="small")
    backend = variable(str, value="auto")
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    sourcesdir = None
    keep_files = ["result.h5"]

    @run_after("init")
    def choose_program(self) -> None:
        self.executable = str(BIN / f"assay-{self.app}")
        self.executable_opts = [
            self.case,
            "--backend",
            self.backend,
            "--json",
            "--output",
            "result.h5",
        ]

    def summary(self) -> dict:
        text = Path(self.stagedir, str(self.stdout)).read_text()
        return json.JSONDecoder().raw_decode(text[text.index("{") :])[0] if "{" in text else {}

    @sanity_function
    def is_verified(self) -> bool:
        return sn.assert_true(self.summary().get("verified"), "the run is not verified")

    @performance_function("s")
    def seconds(self) -> float:
        return self.summary()["seconds"]["median"]
