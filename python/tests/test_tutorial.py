"""The Python of docs/tutorial.md and docs/python.md, as written."""

import os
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


@needs("torch")
def test_the_examples_of_the_reference(tmp_path):
    openssl = os.environ.get("OPENSSL", "openssl")
    subprocess.run([openssl, "genrsa", "-out", tmp_path / "server.key"], check=True)
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    program = "\n".join(re.findall(r"^```python\n(.*?)^```$", page, re.M | re.S))
    output = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=child_environment(), text=True
    )
    assert output.endswith("no identity matches any of the file's recipients\n")
