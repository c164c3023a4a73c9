"""A pass of Numba's compiler that turns a user's generator of moves into a plain function:

    def moves(state, …):                 def moves((state, open_moves, top), …):
        yield move            becomes        top = push(open_moves, top, move)
                                             return top

A generator that resumes inside two loops keeps LLVM from optimising them.
"""

from typing import Any

import numpy as np
from numba.core import compiler_machinery, ir, ir_utils, untyped_passes

from ...kernels.decorators import inline
from .checked_arrays import add_call, checked
from .checked_integers import CheckingCompiler

TOO_LARGE = "the tree is too deep or too wide to be compiled"


@inline
def push(open_moves: Any, top: Any, move: Any) -> Any:
    if top == np.uint64(len(open_moves)):
        raise OverflowError(TOO_LARGE)
    open_moves[top] = checked(open_moves, move, "a move")
    return top + np.uint64(1)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _PushMoves(compiler_machinery.FunctionPass):  # type: ignore[misc]
    _name = "vuelta_push_moves"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function = state.func_ir
        function.is_generator = function.func_id.is_generator = False
        function.generator_info = None
        scope, place = function.blocks[0].scope, function.loc
        triple, open_moves, top = (scope.make_temp(place) for _ in range(3))
        for block in function.blocks.values():
            statements, block.body = block.body, []
            for each in statements:
                value = each.value if isinstance(each, ir.Assign) else None
                if isinstance(value, ir.Arg) and value.index == 0:
                    block.body.append(ir.Assign(value, triple, place))
                    for index, part in enumerate((each.target, open_moves, top)):
                        entry = ir.Expr.static_getitem(triple, index, None, place)
                        block.body.append(ir.Assign(entry, part, place))
                    continue
                if isinstance(value, ir.Yield):
                    pushed = add_call(block, push, open_moves, top, value.value)
                    block.body.append(ir.Assign(pushed, top, each.loc))
                    each.value = ir.Const(None, each.loc)
                elif isinstance(each, ir.Return):
                    each.value = scope.make_temp(each.loc)
                    block.body.append(ir.Assign(ir.Expr.cast(top, each.loc), each.value, each.loc))
                block.body.append(each)
        function._definitions = ir_utils.build_definitions(function.blocks)
        return True


class PushingCompiler(CheckingCompiler):
    def define_pipelines(self) -> list[Any]:
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_PushMoves, untyped_passes.FixupArgs)
        passes.finalize()
        return [passes]
