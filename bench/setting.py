"""What every section of the suite works with."""
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from ours import SIZES, Docfold, data_file
from peers import Mongo
from report import Report


@dataclass
class Setting:
    docfold: Docfold
    scratch: Path
    scale: float
    peers: bool
    mongo: Optional[Mongo]
    # Part of the name of each job to run.
    only: str
    report: Report
    loaded: set[str] = field(default_factory=set)

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 1)

    def file(self, collection: str) -> Path:
        return data_file(self.docfold.build, collection, self.scaled(SIZES[collection]))

    def load(self, collection: str) -> None:
        if collection not in self.loaded:
            self.docfold.load(collection, self.file(collection))
            if self.mongo:
                self.mongo.load(collection, self.file(collection))
        self.loaded.add(collection)

    def new_store(self, name: str) -> Docfold:
        return Docfold(self.docfold.build, self.scratch / name)
