"""Gives kernels the processor instructions that Numba lacks, above all vector (SIMD) ones.

The LLVM code of built-in kernels is here, so that they themselves read as Python. Each instruction
has two parts: a Python function with no real body, whose signature and docstring say what it does,
and a builder that emits its LLVM code. They can be called only from compiled code.
"""
