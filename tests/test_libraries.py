"""What we use of our libraries beyond their documentation, and that all of them are declared."""

# ruff: noqa: E501

import inspect
import os
import pkgutil
import re
import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from operator import attrgetter

import click
import numba
import numpy as np
import psycopg
import pytest
from llvmlite import ir
from numba.core import compiler, compiler_machinery
from numba.core.registry import cpu_target

from tests.test_layout import FILES, ROOT, imported_names

UNDOCUMENTED = {
    "celery": """
        celery:Celery.WorkController
        celery.worker.worker:WorkController.setup_instance(self, queues, ready_callback, pidfile, include, use_eventloop)
        celery.worker.consumer:Consumer.create_task_handler(self)
        celery.worker.consumer:Consumer.ensure_connected(self, conn)
        celery.worker.consumer:Consumer.on_ready(self)
        celery.worker.consumer:Consumer.perform_pending_operations(self)
        celery.worker.loops:synloop(obj, connection, consumer, blueprint, hub, qos, heartbeat, clock)
    """,
    "click": """
        click.exceptions:NoArgsIsHelpError.show(self)
        option.opts
    """,
    "llvmlite": """
        llvmlite.ir:VectorType.as_pointer(self)
        vector.count
        vector.element.width
    """,
    "numba": """
        numba:types.unliteral(lit_type)
        numba.core.caching:NullCache.load_overload(self, sig, target_context)
        numba.core.caching:NullCache.save_overload(self, sig, cres)
        numba.core.cgutils:alloca_once_value(builder, value)
        numba.core.cgutils:false_bit
        numba.core.cgutils:get_or_insert_function(module, fnty, name)
        numba.core.cgutils:global_constant(builder_or_module, name, value)
        numba.core.cgutils:if_unlikely(builder, pred)
        numba.core.cgutils:unpack_tuple(builder, tup)
        numba.cpython.listobj:ListInstance.data
        numba.core.codegen:JITCodeLibrary(codegen, name)
        numba.core.codegen:JITCodeLibrary._finalize_final_module(self)
        numba.core.codegen:JITCodeLibrary._optimize_final_module(self)
        numba.core.codegen:JITCodeLibrary._optimize_functions(self, ll_module)
        numba.core.codegen:JITCodeLibrary.codegen
        numba.core.codegen:JITCodeLibrary.has_dynamic_globals
        numba.core.compiler:CompileResult._rebuild(target_context, libdata, fndesc, env, signature, objectmode, lifted, typeann, reload_init, referenced_envs)
        numba.core.compiler:CompileResult._reduce(self)
        numba.core.compiler:Compiler.compile_extra(self, func)
        numba.core.compiler:DefaultPassBuilder.define_nopython_pipeline(state)
        numba.core.config:BOUNDSCHECK
        numba.core.config:CACHE_DIR
        numba.core.cpu:CPUTargetOptions._nrt
        numba.core.cpu:CPUTargetOptions.no_cfunc_wrapper
        numba.core.cpu:CPUTargetOptions.no_cpython_wrapper
        numba.core.errors:UnsupportedBytecodeError
        numba.core.ir:Arg(name, index, loc)
        numba.core.ir:Assign(value, target, loc)
        numba.core.ir:Const(value, loc)
        numba.core.ir:Expr.call(func, args, kws, loc)
        numba.core.ir:Expr.cast(value, loc)
        numba.core.ir:Expr.getitem(value, index, loc)
        numba.core.ir:Expr.static_getitem(value, index, index_var, loc)
        numba.core.ir:Global(name, value, loc)
        numba.core.ir:Return(value, loc)
        numba.core.ir:Scope.make_temp(self, loc)
        numba.core.ir:SetItem(target, index, value, loc)
        numba.core.ir:StaticSetItem(target, index, index_var, value, loc)
        numba.core.ir:Yield(value, loc, index)
        numba.core.ir_utils:build_definitions(blocks)
        numba.core.registry:CPUDispatcher(py_func, locals, targetoptions, pipeline_class)
        numba.core.registry:CPUDispatcher.get_call_template(self, args, kws)
        numba.core.entrypoints:init_all()
        numba.core.runtime:rtsys.initialize(ctx)
        numba.core.serialize:dumps(obj)
        numba.core.typed_passes:NopythonTypeInference.run_pass(self, state)
        numba.core.types:Integer.maxval
        numba.core.types:Integer.minval
        numba.core.types:IterableType.iterator_type
        numba.core.types:IteratorType.yield_type
        numba.core.types:NumberClass
        numba.core.untyped_passes:FixupArgs
        numba.core.untyped_passes:MakeFunctionToJitFunction
        array._getvalue()
        bound_function.this
        codegen._data_layout
        codegen.magic_tuple()
        codegen.set_env(env_name, env)
        context.call_conv.return_user_exc(builder, exc, exc_args)
        context.cast(builder, val, fromty, toty)
        context.get_dummy_value()
        context.make_array(typ)
        context.make_tuple(builder, typ, values)
        context.nrt.incref(builder, typ, value)
        context.refresh()
        dispatcher._cache.load_overload(sig, target_context)
        dispatcher._can_compile
        dispatcher.disable_compile()
        dispatcher.locals
        dispatcher.nopython_signatures
        dispatcher.targetoptions
        function_ir._definitions
        function_ir.func_id.func
        function_ir.func_id.is_generator
        function_ir.generator_info
        function_ir.get_definition(value)
        function_ir.is_generator
        function_type.typing_key
        library._codegen
        library._finalized
        passes.passes
        pipeline.state.library
        pipeline.state.return_type
        pipeline.state.targetctx
        pipeline.state.typemap
    """,
    "psycopg": """
        psycopg:Connection.wait(self, gen)
        psycopg:postgres.types
    """,
    "pydantic": """
        pydantic:BaseModel.__pydantic_complete__
        pydantic:BaseModel.__pydantic_parent_namespace__
    """,
}
"""Each line is `module:name`, or a member of one of the `specimens`. In brackets are the parameters
that we give or override. Any further ones must have defaults."""

MEMBERS = [line.strip() for lines in UNDOCUMENTED.values() for line in lines.strip().splitlines()]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
DECLARED = {
    re.match(r"[\w-]+", each)[0]: each
    for each in (*PROJECT["dependencies"], *EXTRAS["postgres"], *EXTRAS["dataframes"])
}


@cache
def specimens():
    """Make objects whose members exist only on an instance."""
    cpu_target.target_context.refresh()
    context = cpu_target.target_context.subtarget()  # Reading `nrt` would spoil the shared one.
    typing = cpu_target.typing_context
    typing.refresh()
    module = ir.Module()
    block = ir.Function(module, ir.FunctionType(ir.VoidType(), []), "any").append_basic_block()
    return {
        "array": context.make_array(numba.typeof(np.zeros(1)))(context, ir.IRBuilder(block)),
        "bound_function": typing.resolve_getattr(numba.typeof(np.zeros(1)), "sum"),
        "codegen": context.codegen(),
        "context": context,
        "dispatcher": numba.njit(lambda: 0),
        "function_ir": compiler.run_frontend(lambda: 0),
        "function_type": typing.resolve_value_type(abs),
        "library": context.codegen().create_library("any"),
        "option": click.Option(["--any"]),
        "passes": compiler_machinery.PassManager("any"),
        "pipeline": compiler.Compiler(
            cpu_target.typing_context, context, None, (), None, compiler.Flags(), {}
        ),
        "vector": ir.VectorType(ir.IntType(8), 4),
    }


@pytest.mark.parametrize("member", MEMBERS, ids=lambda member: member.partition("(")[0])
def test_an_undocumented_member_has_the_shape_that_we_rely_on(member):
    name, is_called, parameters = member.partition("(")
    if ":" in name:
        found = pkgutil.resolve_name(name)
    else:
        specimen, _, attribute = name.partition(".")
        found = attrgetter(attribute)(specimens()[specimen])
    if is_called:
        ours, signature = re.findall(r"\w+", parameters), inspect.signature(found)
        assert list(signature.parameters)[: len(ours)] == ours
        signature.bind(*ours)


def test_psycopg_resumes_a_waiting_call_while_its_socket_is_silent(postgres):
    """`Connection.wait` sends the call's generator something false, and the watchdog runs then."""
    sent = []

    def call():
        sent.append((yield psycopg.waiting.Wait.R))
        sent.append((yield psycopg.waiting.Wait.W))
        return "its result"

    # The server ends the silence, or a `wait` that sends nothing would hang.
    with psycopg.connect(postgres.url("postgres"), options="-c idle_session_timeout=5s") as idle:
        assert idle.wait(call()) == "its result"
    assert list(map(bool, sent)) == [False, True]


def test_llvm_has_the_option_that_aligns_jumps():
    """An unknown option ends the process, and only some processors are given this one."""
    option = "--x86-branches-within-32B-boundaries"
    program = f"import llvmlite.binding as llvm; llvm.set_option('vuelta', {option!r})"
    if os.uname().machine != "x86_64":
        pytest.skip("this is no x86 processor")
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_just_those_libraries_have_an_upper_bound():
    assert {name for name, versions in DECLARED.items() if "<" in versions} == set(UNDOCUMENTED)


def test_the_libraries_that_are_imported_are_those_that_are_declared():
    imported = {name.partition(".")[0] for module in FILES for name in imported_names(module)}
    providers = packages_distributions()
    assert set(DECLARED) == {
        providers[name][0].lower().replace("_", "-")
        for name in imported - sys.stdlib_module_names - {"vuelta", "annotationlib"}  # New in 3.14.
    }
