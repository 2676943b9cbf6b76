"""Usage: tidy.py FILE... -- CLANG-TIDY-OPTION... -- COMPILER-FLAG...

Runs clang-tidy over many files. Nearly all its time goes on system headers, so neighbouring files
are read as one translation unit, which is several times faster. Files that turn out not to compile
together are linted one by one.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

BATCH_SIZE = 20
# What an unindented line defines, unless it is a member or the name of a macro such as TEST.
DEFINITION = re.compile(
    r"^(?:(?:struct|class|enum class|enum) (\w+)|(?!namespace)\w[^(={\n]*?[ &*](\w+) ?[(={;\[])",
    re.MULTILINE,
)


@dataclass
class Batch:
    family: tuple[str, ...]
    files: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def make_batches(files: list[str]) -> list[list[str]]:
    """Groups the files of each layer, keeping apart those that define the same name."""
    batches: list[Batch] = []
    for file in files:
        path = Path(file)
        family = (path.suffix, *path.parent.parts[:2])
        names = {kind or other for kind, other in DEFINITION.findall(path.read_text())}
        for batch in batches:
            if batch.family == family and len(batch.files) < BATCH_SIZE and not names & batch.names:
                break
        else:
            batches.append(batch := Batch(family))
        batch.files.append(file)
        batch.names |= names
    return sorted((batch.files for batch in batches), key=len, reverse=True)


def lint(files: list[str], options: list[str], flags: list[str]) -> bool:
    *others, last = files
    language = ["-xc"] if last.endswith(".c") else ["-xc++", "-std=c++20"]
    includes = [f"-include{file}" for file in others]
    command = ["clang-tidy", *options, last, "--", *language, *flags, *includes]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if others and "[clang-diagnostic-error]" in result.stdout:
        print(f"Linting one by one, as they do not compile together: {' '.join(files)}", flush=True)
        return all([lint([file], options, flags) for file in files])
    print(result.stdout + (result.stderr if result.returncode else ""), end="", flush=True)
    return result.returncode == 0


def main() -> int:
    arguments = sys.argv[1:]
    first, second = (i for i, argument in enumerate(arguments) if argument == "--")
    files, options, flags = (
        arguments[:first],
        arguments[first + 1 : second],
        arguments[second + 1 :],
    )
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda batch: lint(batch, options, flags), make_batches(files)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
