"""Reading TiMBL's output file back."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

#: The features, the true class, the predicted one, and the distribution and the distance if the file has them.
Outcome: TypeAlias = tuple[list[str], str, str, dict[str, float] | None, float | None]

_SLOT = re.compile(r"# k=\d+[,\t]")
_DEPTH = re.compile(r" \d+:[NL]$")
_DISTANCE = re.compile(r" {8}(\S+)$")
_CONFIDENCE = re.compile(r" \[[-+.e\d]+\]$")
_SPARSE = re.compile(r"((?:\(\d+,.*?\))*)(.*),(.*)")
_ESCAPES = {"\\_": " ", "\\t": "\t", "\\\\": "\\"}


def outcomes(lines: Iterable[str], delimiter: str) -> Iterator[Outcome]:
    in_slot = False
    for line in (line.removesuffix("\n") for line in lines):
        in_slot = bool(_SLOT.match(line)) or (in_slot and line.startswith("#\t") and line.endswith((" }", " -*-")))
        if not in_slot:
            yield _outcome(line, delimiter)


def _outcome(line: str, delimiter: str) -> Outcome:
    """Reads from the right, since values may hold anything, braces too."""
    line = _DEPTH.sub("", line)
    distance = None
    distribution: dict[str, float] | None = None
    if match := _DISTANCE.search(line):
        line = line[: match.start()]
        distance = float(match[1])
    if line.endswith(" {}"):
        line = line.removesuffix(" {}")
        distribution = {}
    elif line.endswith(" }"):
        line, distribution = _split_distribution(line)
    line = _CONFIDENCE.sub("", line)
    if not delimiter and (match := _SPARSE.fullmatch(line)):
        return re.findall(r"\(\d+,.*?\)", match[1]), match[2], match[3], distribution, distance
    *features, expected, predicted = line.split(delimiter)
    if delimiter == " ":
        features = [_unescape(feature) for feature in features]
        expected = _unescape(expected)
    return features, expected, predicted, distribution, distance


def _split_distribution(line: str) -> tuple[str, dict[str, float] | None]:
    words = line.split(" ")[:-1]
    scores = []
    try:
        while words[-1] != "{":
            score = float(words.pop().removesuffix(","))
            scores.append((_unescape(words.pop()), score))
    except (IndexError, ValueError):
        # The brace was a class.
        return line, None
    return " ".join(words[:-1]), dict(reversed(scores))


def _unescape(name: str) -> str:
    return re.sub(r"\\[_t\\]", lambda escape: _ESCAPES[escape[0]], name)
