"""All of Vuelta's LLVM code, so that kernels read as Python.

A function here has a Python signature and docstring that say what it does, and a builder that
emits its instructions. None can be called outside a kernel.
"""
