"""Looks up bytes in tables of 16 bytes that are held in a vector."""

from typing import Any

from llvmlite import ir

from .emit import call, instruction
from .vectors import I32, INSTRUCTION_SET, Vector


def _build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    tables, indexes = values
    if INSTRUCTION_SET != "portable":
        return call(builder, "llvm.x86.avx2.pshuf.b", tables.type, tables, indexes)
    found = tables.type(ir.Undefined)
    for lane in range(tables.type.count):
        index = builder.add(builder.extract_element(indexes, I32(lane)), ir.IntType(8)(lane & 16))
        found = builder.insert_element(found, builder.extract_element(tables, index), I32(lane))
    return found


@instruction(lambda tables, indexes: (tables, _build))
def look_up(tables: Vector, indexes: Vector) -> Vector:
    """Both have 32 bytes. Each index is below 16, and picks from its own half of `tables`."""
