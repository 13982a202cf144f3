"""A warm `cutline fit` from start to exit, beside only importing scikit-learn's LDA."""

from functools import partial
from importlib.resources import files

from benchmarks.timing import Speedup, time_interleaved, time_once
from benchmarks.versions import get_current_version
from cutline.core.results import ResultTable

BASELINE_STATEMENT = "import sklearn.discriminant_analysis"
BANKNOTE_PATH = str(files("cutline") / "data/banknote.csv")
FIT_ARGUMENTS = ("-m", "cutline", "fit", BANKNOTE_PATH, "--target", "Status")
COMMANDS = {
    "cutline fit": FIT_ARGUMENTS,
    "cutline fit --json": (*FIT_ARGUMENTS, "--json"),
    "cutline fit --method fisher": (*FIT_ARGUMENTS, "--method", "fisher"),
}


def run_suite(settings):
    version = get_current_version()
    argument_lists = [("-c", BASELINE_STATEMENT), *COMMANDS.values()]
    calls = [partial(version.run_python, *arguments) for arguments in argument_lists]
    for call in calls:
        call()
    baseline, *timings = time_interleaved(*calls, budget=0.5 if settings.quick else 8)
    rows = [
        [name, timing.seconds, baseline.seconds, str(Speedup(baseline.seconds / timing.seconds))]
        for name, timing in zip(COMMANDS, timings, strict=True)
    ]
    note = "The fastest of several whole processes, on the bank notes. The target is above 1x."
    if not settings.quick:
        cold = time_once(partial(version.run_with_empty_cache, *FIT_ARGUMENTS))
        note += f" The first run, which compiles, takes {cold.seconds:.0f} s."
    columns = ["Command", "Seconds", f"`{BASELINE_STATEMENT}`", "Speedup"]
    yield ResultTable("Start-up", columns, rows, note)
