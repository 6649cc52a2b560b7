"""GGUF files, written with llama.cpp's own `gguf` package.

That package has the format, the tensors' names and the quantisers. llama.cpp's conversion script
is not in it, and pins its own transformers and numpy, so what differs by family is written here.
"""
