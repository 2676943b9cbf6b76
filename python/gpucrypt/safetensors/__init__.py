"""safetensors files inside age, for PyTorch and NumPy.

`age -d` turns such a file into an ordinary one. The values of GPU tensors are encrypted and
decrypted on the GPU. Keys, and a file as a path, a URL or an object, are as for gpucrypt.open().
"""

from ._loading import iter_tensors, load_file, safe_open
from ._saving import save_file

__all__ = ["iter_tensors", "load_file", "safe_open", "save_file"]
