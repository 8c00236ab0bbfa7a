"""Rerun each paper's central claim on our data. Fusion is always fitted on other people than it is tested on."""

from benchmarks.command import chosen_modules

modules, data = chosen_modules("benchmarks.claims", __doc__)
print("| Claim | Data | Measured (95% interval) | Result |\n|-|-|-|-|")
for module in modules:
    for claim in module.claims(data):
        result = "reproduced" if claim.reproduced else "did not reproduce"
        print("|", " | ".join([claim.statement, claim.data, claim.measured, result]), "|", flush=True)
