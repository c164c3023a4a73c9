"""Gives kernels the processor instructions that Numba lacks, above all vector (SIMD) ones.

All of Vuelta's LLVM code is here, so that the kernels themselves read as Python. Each instruction
has two parts: a Python function with no real body, whose signature and docstring say what it does,
and a builder that emits its LLVM code. They can be called only from compiled code.
"""
