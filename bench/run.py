#!/usr/bin/env python3
"""The benchmark suite. docs/benchmarks.md describes the method."""
import argparse
import tempfile
from contextlib import nullcontext
from pathlib import Path

import app_suite
import engine_suite
import job_suite
from ours import Docfold
from peers import mongo_server
from report import Report
from setting import Setting

SECTIONS = {"reference": job_suite.reference, "everyday": job_suite.everyday, "compiled": job_suite.compiled_share,
            "scale": engine_suite.scale, "threads": engine_suite.threads, "views": engine_suite.views,
            "store": app_suite.store, "interfaces": app_suite.interfaces, "files": app_suite.files}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help=argparse.SUPPRESS)
    parser.add_argument("--peers", action="store_true", help="also run MongoDB, SQLite and DuckDB, where installed")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of documents")
    parser.add_argument("--only", default="", metavar="TEXT",
                        help=f"run one of {', '.join(SECTIONS)}; or else the jobs with this in their names")
    parser.add_argument("--out", type=Path, metavar="FOLDER",
                        help="for results.json and chart.svg; build/bench if not given")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    with (tempfile.TemporaryDirectory(dir=build / "bench") as scratch,
          mongo_server(Path(scratch) / "mongo") if arguments.peers else nullcontext() as mongo):
        setting = Setting(Docfold(build, Path(scratch) / "docfold"), Path(scratch), arguments.scale, arguments.peers,
                          mongo, "" if arguments.only in SECTIONS else arguments.only, Report())
        if not any(setting.only in job for job in setting.docfold.inputs()):
            parser.error(f"nothing is called {arguments.only}")
        for name, section in SECTIONS.items():
            if arguments.only in ("", name) or (setting.only and name in ("reference", "everyday")):
                section(setting)
    setting.report.save(arguments.out or build / "bench")


if __name__ == "__main__":
    main()
