import re
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL), ids=len)
def test_the_examples_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example, {})
