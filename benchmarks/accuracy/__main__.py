"""Print each trait's equal error rate, with one threshold for all clients, on people whom nothing was tuned on."""

from collections import defaultdict

from benchmarks.chimeras import station_rows
from benchmarks.command import chosen_modules
from benchmarks.result import equal_error_of, interval_by_person

modules, data = chosen_modules("benchmarks.accuracy", __doc__)
print(
    "| Protocol | People | EER (95% interval) | False non-matches | False matches | First step | Goal "
    "| EER with the tuning people |\n|-|-|-|-|-|-|-|-|"
)
by_matcher = defaultdict(list)
for module in modules:
    for result in module.results(data):
        by_matcher[result.calibrates].append(result)
        trials = result.held_out
        error = equal_error_of(trials)
        low, high = interval_by_person(trials)
        genuine = sum(trial.genuine for trial in trials)
        cells = [
            result.title,
            str(len({trial.client for trial in trials})),
            f"{error.rate:.2%} ({low:.1%}-{high:.1%})",
            f"{error.false_non_matches}/{genuine}",
            f"{error.false_matches}/{len(trials) - genuine}",
            *(
                "" if target is None else f"{100 * target:g}% {'met' if error.rate <= target else 'missed'}"
                for target in (result.first_step, result.goal)
            ),
            f"{equal_error_of(result.trials).rate:.2%}" if result.tuned_on else "",
        ]
        print("|", " | ".join(cells), "|", flush=True)

for module in modules:
    if hasattr(module, "other_figures"):
        print("", *module.other_figures(data), sep="\n")

if rows := list(station_rows(by_matcher)):
    print("\n| Traits | Chimeric people | Clients not accepted | Impostors accepted |\n|-|-|-|-|")
    for cells in rows:
        print("|", " | ".join(cells), "|")
