import re
from pathlib import Path


def test_the_examples_in_the_manual_run():
    page = (Path(__file__).parents[3] / "docs" / "library.md").read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert len(names["boxes"]) == 2
