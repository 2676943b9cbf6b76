"""Encrypted storage for torch.distributed.checkpoint's save(), async_save() and load().

`age -d` on each file gives a checkpoint that PyTorch itself loads. Keys are as for
gpucrypt.open(), and a folder may be an fsspec URL.
"""

from ._reader import Reader
from ._writer import Writer

__all__ = ["Reader", "Writer"]
