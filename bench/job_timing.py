"""Times a set of jobs in several systems. Every system's result has to agree with the first one's."""
import statistics
from collections import defaultdict
from functools import partial
from typing import Iterable, Mapping

from system import Contender, Result, Times, agree, in_turns, key_width, parse_result, progress

# A system that has spent this long on a job starts no further process for it.
JOB_BUDGET_SECONDS = 1.5


class JobTiming:
    def __init__(self, jobs: Iterable[str]) -> None:
        self.jobs = list(jobs)
        # By system: medians of each process's first run, and of its later runs.
        self.first: dict[str, Times] = defaultdict(dict)
        self.repeated: dict[str, Times] = defaultdict(dict)
        # By job: the first system, its listing, the width of its keys, and its result.
        self.expected: dict[str, tuple[str, str, int, Result]] = {}

    def measure(self, systems: Mapping[str, Contender], processes: int = 1) -> None:
        """The systems take turns. They must not share a store, since each leaves its result there."""
        with progress(", ".join(systems)):
            for job in self.jobs:
                actions = {name: partial(system.times, job) for name, system in systems.items()}
                for name, samples in in_turns(actions, processes, JOB_BUDGET_SECONDS).items():
                    self.first[name][job] = statistics.median(runs[0] for runs in samples)
                    # A run that was too long to repeat stands for both.
                    later = [taken for runs in samples for taken in runs[1:] or runs]
                    self.repeated[name][job] = statistics.median(later)
                    self.check(job, name, systems[name].listing(job))

    def check(self, job: str, system: str, listing: str) -> None:
        if not listing:
            raise SystemExit(f"{job}: {system} gives no result")
        if job not in self.expected:
            width = key_width(listing)
            self.expected[job] = (system, listing, width, parse_result(listing, width))
        first_system, first_listing, width, result = self.expected[job]
        if listing != first_listing and not agree(result, parse_result(listing, width)):
            raise SystemExit(f"{job}: {system} gives another result than {first_system}")
