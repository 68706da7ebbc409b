"""`python -m benchmarks [NAME...]`: every benchmark, or the named ones."""

import sys
from importlib import import_module

NAMES = (
    *("checks", "classes", "pytorch", "lines", "converted", "server"),
    *("decks", "imports", "sync", "study", "commands", "seeds"),
)

if unknown := set(sys.argv[1:]).difference(NAMES):
    sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from: {', '.join(NAMES)}.")
chosen, sys.argv[1:] = sys.argv[1:] or NAMES, []
for name in chosen:
    print(f"## {name}\n", flush=True)
    import_module(f"benchmarks.{name}").main()
