"""Models of Hugging Face's transformers, version 5.17 or later, with their weights in age files.

`age -d` on each file gives a folder that transformers itself loads. Keys are as for
gpucrypt.open(), and a folder may be an fsspec URL.
"""

from ._loading import from_pretrained
from ._saving import save_pretrained

__all__ = ["from_pretrained", "save_pretrained"]
