"""Compiled inner loops. They check nothing: the modules one level up do.

numba's cache misses an edit to a function in another file, so delete `__pycache__` after editing `lanes` or `tiles`.
"""
