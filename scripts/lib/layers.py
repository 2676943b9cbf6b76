"""Usage: layers.py FILE...

Reports includes that do not point down the layers, and cycles between folders or between modules.
A module is a header with the source file of the same name. Paths are relative to the root.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePath

# From the bottom up. A layer may include itself and those in earlier rows.
LAYERS = [
    ["kernels", "src/base"],
    ["src/device"],
    ["src/transfer", "src/algorithms"],
    ["src/runtime"],
    ["src/crypto"],
    ["src/openssl"],
    ["src/api"],
    ["src/age"],
    ["src/cli"],
]
HEIGHT = {layer: height for height, row in enumerate(LAYERS) for layer in row}
# The command reaches the library as any program does, through the headers in include/.
ON_THE_PUBLIC_API = {"src/cli"}
INCLUDE = re.compile(r'# *include *(?:"([^"]+)"|<((?:src|kernels|test)/[^>]+)>)')


def layer_of(path: str) -> str:
    parts = PurePath(path).parts
    return "/".join(parts[:2]) if parts[0] == "src" else parts[0]


def includes_of(file: str) -> Iterator[tuple[int, str]]:
    with open(file) as lines:
        for number, line in enumerate(lines, 1):
            if (match := INCLUDE.match(line)) and match[1] != "config.h":
                yield number, match[1] or match[2]


def fault_in(layer: str, header: str) -> str | None:
    other = layer_of(header)
    if other not in HEIGHT or ".." in header:
        return f"{header} is not a layer's header, written from the root"
    if other == layer:
        return None
    if HEIGHT[other] >= HEIGHT[layer]:
        return f"{layer} may not include {header}, which is not below it"
    if layer in ON_THE_PUBLIC_API and other != "src/base":
        return f"{layer} may include only the public headers and src/base, not {header}"
    return None


def find_cycle(edges: list[tuple[str, str]], group_of: Callable[[PurePath], PurePath]) -> list[str]:
    graph = defaultdict(set)
    for file, header in edges:
        source, target = group_of(PurePath(file)), group_of(PurePath(header))
        if source != target:
            graph[source].add(target)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return [str(group) for group in reversed(error.args[1])]
    return []


def problems(files: list[str]) -> Iterator[str]:
    edges = []
    for file in files:
        layer = layer_of(file)
        if layer not in HEIGHT:
            yield f"{file}: {layer} is not a known layer"
            continue
        for number, header in includes_of(file):
            edges.append((file, header))
            if fault := fault_in(layer, header):
                yield f"{file}:{number}: {fault}"
    if cycle := find_cycle(edges, lambda path: path.parent):
        yield "these folders include each other: " + " -> ".join(cycle)
    if cycle := find_cycle(edges, lambda path: path.with_suffix("")):
        yield "these modules include each other: " + " -> ".join(cycle)


if __name__ == "__main__":
    sys.exit("\n".join(problems(sys.argv[1:])) or 0)
