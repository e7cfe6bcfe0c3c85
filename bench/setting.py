"""What every section of the suite works with."""
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Optional

from ours import SIZES, Docfold, data_file
from peers import Mongo
from report import Report
from system import progress


@dataclass
class Setting:
    docfold: Docfold
    # Another docfold program to compare with, and its store.
    baseline: Optional[Docfold]
    scratch: Path
    scale: float
    peers: bool
    mongo: Optional[Mongo]
    # Part of the name of each job to run.
    only: str
    report: Report
    loaded: set[tuple[object, str]] = field(default_factory=set)

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 1)

    def file(self, collection: str) -> Path:
        return data_file(self.docfold.build, collection, self.scaled(SIZES[collection]))

    def generate(self, collections: Iterable[str]) -> None:
        """Makes the missing files on every core, the largest first."""
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(self.file, sorted(collections, key=SIZES.__getitem__, reverse=True)))

    def load(self, store: Docfold, collections: Iterable[str]) -> None:
        """Imports those that the store lacks."""
        for collection in collections:
            if (store, collection) not in self.loaded:
                store.load(collection, self.file(collection))
                self.loaded.add((store, collection))

    def copy(self, collection: str, source: Docfold, target: Docfold | Mongo) -> None:
        dump = self.scratch / "copied"
        source.dump(collection, dump)
        target.restore(collection, dump)
        shutil.rmtree(dump)

    def load_mongo(self, mongo: Mongo, collections: Iterable[str]) -> None:
        """From a dump of our store, since mongorestore is several times faster than mongoimport."""
        with progress("loading MongoDB"):
            for collection in collections:
                self.copy(collection, self.docfold, mongo)
            mongo.settle()

    def new_store(self, name: str, like: Optional[Docfold] = None) -> Docfold:
        return Docfold(self.docfold.build, (like or self.docfold).program, self.scratch / name)
