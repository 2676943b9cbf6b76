"""The Python of docs/tutorial.md, as written."""

import re
import subprocess
import sys
from pathlib import Path

from models import needs
from support import child_environment

import gpucrypt


@needs("torch")
def test_the_model_comes_back(tmp_path):
    keys = gpucrypt.keygen()
    (tmp_path / "key.txt").write_text(keys.identity)
    (tmp_path / "public.txt").write_text(keys.recipient)
    page = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
    (program,) = re.findall(r"^```python\n(.*?)^```$", page, re.M | re.S)
    subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=child_environment(), check=True
    )
    assert (tmp_path / "model.safetensors.age").stat().st_size > 512 * 512 * 4
