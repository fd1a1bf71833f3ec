"""`python -m benchmarks NAME [--data FOLDER] [--json]`. docs/results.md says what each needs."""

import argparse
import json
import pkgutil
from importlib import import_module
from pathlib import Path

import benchmarks

NAMES = [one.name for one in pkgutil.iter_modules(benchmarks.__path__) if one.name[0] != "_"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--data", type=Path, help="the folder that holds the public datasets")
    parser.add_argument("--json", action="store_true", help="print one line of JSON")
    options = parser.parse_args()
    benchmark = import_module(f"benchmarks.{options.name}")
    if options.data is None and benchmark.run.__annotations__["data"] is Path:
        parser.error(f"{options.name} needs --data")
    print(json.dumps(benchmark.run(options.data), indent=None if options.json else 2))


if __name__ == "__main__":
    main()
