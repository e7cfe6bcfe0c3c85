#!/usr/bin/env python3
"""The benchmark suite. docs/benchmarks.md describes the method."""
import argparse
import shutil
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Callable

import app_suite
import cost_suite
import engine_suite
import job_suite
from ours import Docfold
from peers import mongo_server
from report import Report
from setting import Setting
from system import progress

Sections = dict[str, Callable[[Setting], None]]
JOBS: Sections = {"reference": job_suite.reference, "nested": job_suite.nested, "everyday": job_suite.everyday,
                  "unseen": job_suite.unseen}
# The summary draws on these, and is printed after them.
SUMMARIZED: Sections = JOBS | {"changed": job_suite.changed, "costs": cost_suite.costs}
OTHERS: Sections = {"compiled": job_suite.compiled_share, "scale": engine_suite.scale, "threads": engine_suite.threads,
                    "views": engine_suite.views, "growth": engine_suite.growth, "store": app_suite.store,
                    "search": app_suite.search, "design": app_suite.design_views, "interfaces": app_suite.interfaces,
                    "files": app_suite.files}
# What each name in --only runs. Every run starts by generating the data that is missing.
CHOICES: dict[str, list[str]] = {"data": [], "jobs": list(JOBS), "summary": list(SUMMARIZED)}
CHOICES |= {name: [name] for name in SUMMARIZED | OTHERS}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help=argparse.SUPPRESS)
    parser.add_argument("--peers", action="store_true", help="also run MongoDB, SQLite and DuckDB, where installed")
    parser.add_argument("--baseline", metavar="PROGRAM",
                        help="also run another docfold program, in the sections reference and costs")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of documents")
    parser.add_argument("--only", default="", metavar="TEXT",
                        help=f"run some of {', '.join(CHOICES)}, with commas between; "
                             "or else the jobs with this in their names")
    parser.add_argument("--out", type=Path, metavar="FOLDER",
                        help="for results.json and chart.svg; build/bench if not given")
    return parser


def choose(only: str) -> tuple[set[str], str]:
    """The sections to run, and part of the name of each job to run."""
    if not only:
        return set(SUMMARIZED | OTHERS), ""
    if all(name in CHOICES for name in only.split(",")):
        return {section for name in only.split(",") for section in CHOICES[name]}, ""
    return set(JOBS), only


def run_sections(setting: Setting, sections: Sections, chosen: set[str], out: Path) -> None:
    for name, section in sections.items():
        if name in chosen:
            with progress(f"section {name}"):
                section(setting)
            setting.report.save(out)


def main() -> None:
    parser = make_parser()
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    out = arguments.out or build / "bench"
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        parser.error(f"cannot write to {out}: {error.strerror}")
    baseline_program = arguments.baseline and shutil.which(arguments.baseline)
    if arguments.baseline and not baseline_program:
        parser.error(f"{arguments.baseline} is not a program")
    chosen, job_text = choose(arguments.only)

    with (tempfile.TemporaryDirectory(dir=build / "bench") as folder,
          mongo_server(Path(folder) / "mongo") if arguments.peers else nullcontext() as mongo):
        scratch = Path(folder)
        docfold = Docfold(build, build / "shell" / "docfold", scratch / "docfold")
        baseline = Docfold(build, Path(baseline_program), scratch / "baseline") if baseline_program else None
        setting = Setting(docfold, baseline, scratch, arguments.scale, arguments.peers, mongo, job_text, Report())
        inputs = {source for job, source in docfold.inputs().items() if job_text in job}
        if not inputs:
            parser.error(f"nothing is called {arguments.only}")
        with progress("generating data"):
            setting.generate(inputs)
        run_sections(setting, SUMMARIZED, chosen, out)
        setting.report.summary()
        run_sections(setting, OTHERS, chosen, out)
    setting.report.save(out)


if __name__ == "__main__":
    main()
