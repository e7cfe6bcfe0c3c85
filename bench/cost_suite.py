"""What fast jobs are paid for with: space, the import's time, and ordinary writes."""
import shutil
import statistics
from functools import partial

from app_suite import medians
from ours import SIZES, Docfold
from setting import Setting
from system import BENCH, Times, in_turns, millis

WRITES = 5000


def import_afresh(setting: Setting, store: Docfold, collection: str) -> tuple[float, float]:
    """The milliseconds of the whole program, and the store's megabytes."""
    store.erase()
    return millis(partial(store.load, collection, setting.file(collection))), store.megabytes()


def write_to_copy(setting: Setting, system: str, store: Docfold) -> str:
    """Lines for `medians`."""
    copy = setting.new_store("written", like=store)
    copy.erase()
    shutil.copytree(store.folder, copy.folder)
    code = f"load('{BENCH / 'writes.js'}'); measureWrites(db.orders, {setting.scaled(WRITES)})"
    return "".join(f"{system} {line}\n" for line in copy.evaluate(code).output.splitlines() if line)


def report(setting: Setting, title: str, figures: dict[str, Times], unit: str = "ms") -> None:
    ours, baseline = figures["docfold"], figures.get("baseline")
    setting.report.comparison(title, ours, {"baseline": baseline} if baseline else {}, unit=unit)
    setting.report.note_ratio(f"{title}: docfold / baseline", ours, baseline)


def costs(setting: Setting) -> None:
    programs = {"docfold": setting.docfold} | ({"baseline": setting.baseline} if setting.baseline else {})
    stores = {collection: {system: setting.new_store(f"{system}-{collection}", like=program)
                           for system, program in programs.items()} for collection in SIZES}
    times: dict[str, Times] = {system: {} for system in programs}
    sizes: dict[str, Times] = {system: {} for system in programs}
    for collection, its_stores in stores.items():
        imports = {system: partial(import_afresh, setting, store, collection) for system, store in its_stores.items()}
        for system, samples in in_turns(imports, rounds=3, seconds=2).items():
            times[system][collection] = statistics.median(taken for taken, _ in samples)
            sizes[system][collection] = statistics.median(size for _, size in samples)
    report(setting, "Store size", sizes, unit="MB")
    report(setting, "Import", times)

    writes = {system: partial(write_to_copy, setting, system, store) for system, store in stores["orders"].items()}
    lines = "".join("".join(samples) for samples in in_turns(writes, rounds=5, seconds=8).values())
    report(setting, "Writes to imported orders", medians(lines))
