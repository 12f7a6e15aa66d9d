import re
from pathlib import Path

import pytest

MANUAL = "".join((Path(__file__).parents[2] / page).read_text("utf-8") for page in ("README.md", "docs/python.md"))


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL), ids=len)
def test_the_examples_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example, {})
