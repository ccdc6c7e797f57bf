"""Every use of numba's private API.

The other files import only `numba`, `numba.extending`, llvmlite and this one.
tests/ecs/test_numba_internals.py tries each thing that is relied on here, and names the one that a
new version of numba has changed.
"""

import contextlib
import functools
import operator
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numba
from llvmlite import binding, ir
from numba import _dynfunc, types
from numba.core import (
    callconv,
    cgutils,
    codegen,
    compiler,
    config,
    cpu,
    errors,
    imputils,
    interpreter,
    lowering,
    typed_passes,
    untyped_passes,
)
from numba.core import ir as numba_ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.dispatcher import Dispatcher
from numba.core.environment import Environment, lookup_environment
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typing import templates
from numba.misc.appdirs import user_cache_dir
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import from_dtype

__all__ = [
    "Dispatcher",
    "cgutils",
    "config",
    "errors",
    "from_dtype",
    "global_compiler_lock",
    "imputils",
    "populate_array",
    "templates",
    "user_cache_dir",
]

# The global of a user's function, as it is copied for compiling, that holds its `Guard`.
GUARD = "__guard__"

# Prefixes of the globals in numba's LLVM modules. The first holds Python objects that the code
# needs, as when it prints an array. The others hold addresses, which mean nothing in a later run.
ENVIRONMENT_PREFIX = "_ZN08NumbaEnv"
ADDRESS_PREFIXES = ("numba.dynamic.globals", codegen.RuntimeLinker.PREFIX)

# What compiled code returns when a Python exception has been set.
PYTHON_ERROR = callconv.RETCODE_EXC


# ---- Typing and calling


def call_type(callee: Any, *arguments: Any) -> Any:
    """Return the signature with which a callable's type takes these types."""
    return callee.get_call_type(cpu_target.typing_context, arguments, {})


def define_lowering(callee: Any, arguments: tuple[Any, ...], emit: Any) -> None:
    cpu_target.target_context.insert_func_defn([(emit, callee, arguments)])


def code_type(context: Any, call: Any) -> Any:
    """Return the LLVM type of a function that was compiled with the signature `call`."""
    return context.call_conv.get_function_type(call.return_type, call.args)


def call_code(
    context: Any, builder: Any, code: Any, call: Any, values: Any, on_error: Any = None
) -> Any:
    """Call such a function. If it fails, emit `on_error(status)` and pass the exception on.

    Numba's own way clears a place for the result and another for an exception, for every call that
    a function has and whether or not it is made. A tick has dozens that it seldom makes.
    """
    convention, returned = context.call_conv, call.return_type
    with builder.goto_entry_block():
        place = builder.alloca(convention.get_return_type(returned).pointee)
    exception = convention._get_excinfo_argument(builder.function)
    arguments = context.get_arg_packer(call.args).as_arguments(builder, values)
    number = builder.call(code, [place, exception, *arguments])
    status = convention._get_return_status(builder, number, builder.load(exception))
    may_be_none = isinstance(returned, types.Optional)
    failed = status.is_error if may_be_none else cgutils.is_not_null(builder, number)
    with builder.if_then(failed, likely=False):
        if on_error:
            on_error(number)
        convention.return_status_propagate(builder, status)
    result = context.get_returned_value(builder, returned, builder.load(place))
    return imputils.fix_returning_optional(context, builder, call, status, result)


def raise_if(context: Any, builder: Any, failed: Any, error: type, message: str) -> None:
    with builder.if_then(failed, likely=False):
        context.call_conv.return_user_exc(builder, error, (message,))


# ---- Lowering any function

_RAISES = numba_ir.Raise, numba_ir.StaticRaise, numba_ir.DynamicRaise
_RARELY, _USUALLY = 1, 2000


class _Lower(lowering.Lower):  # type: ignore[misc]
    def lower_inst(self, statement: Any) -> None:
        """Left alone, LLVM takes half of all checks to fail, and what follows them to be cold."""
        super().lower_inst(statement)
        if isinstance(statement, numba_ir.Branch):
            ends = [self.blocks[label].terminator for label in statement.get_targets()]
            weights = [_RARELY if isinstance(end, _RAISES) else _USUALLY for end in ends]
            if _RARELY in weights:
                self.builder.block.terminator.set_weights(weights)

    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        """Divide by a positive integer in a few instructions, where numba takes a dozen."""
        call, builder = self.fndesc.calltypes[expression], self.builder
        if operation not in _DIVISIONS or {*call.args, call.return_type, result} != {types.int64}:
            return super().lower_binop(result, expression, operation)
        dividend, divisor = (
            self._cast_var(each, types.int64) for each in (expression.lhs, expression.rhs)
        )
        place = cgutils.alloca_once(builder, dividend.type)
        is_positive = builder.icmp_signed(">", divisor, divisor.type(0))
        with builder.if_else(is_positive, likely=True) as (positive, otherwise):
            with positive:
                builder.store(_DIVISIONS[operation](builder, dividend, divisor), place)
            with otherwise:
                builder.store(super().lower_binop(result, expression, operation), place)
        return builder.load(place)


def _emit_floor(builder: Any, dividend: Any, divisor: Any) -> Any:
    """For a negative `n`, `n // d` is `~(~n // d)`. For a constant power of two it is a shift."""
    word, truth = dividend.type, cgutils.bool_t
    sign = builder.ashr(dividend, word(63))
    quotient = builder.xor(builder.udiv(builder.xor(dividend, sign), divisor), sign)
    is_known = builder.module.declare_intrinsic(
        "llvm.is.constant", [word], ir.FunctionType(truth, [word])
    )
    has_one_bit = builder.icmp_signed("==", builder.ctpop(divisor), word(1))
    shifted = builder.ashr(dividend, builder.cttz(divisor, truth(1)))
    return builder.select(
        builder.and_(builder.call(is_known, [divisor]), has_one_bit), shifted, quotient
    )


def _emit_modulo(builder: Any, dividend: Any, divisor: Any) -> Any:
    return builder.sub(dividend, builder.mul(_emit_floor(builder, dividend, divisor), divisor))


_DIVISIONS = {operator.floordiv: _emit_floor, operator.mod: _emit_modulo}


# ---- Users' functions


class Guard(Protocol):
    """What is added to a user's function as it is lowered. See guards.py."""

    def status_at(self, line: int) -> int: ...
    def on_entry(self, builder: Any) -> None: ...
    def on_loop(self, builder: Any) -> None: ...
    def objection(self, kind: Any, attribute: str, value: Any) -> str | None: ...


class _GuardedConvention(callconv.CPUCallConv):  # type: ignore[misc]
    def _return_errcode_raw(self, builder: Any, code: Any) -> None:
        # Any positive status stands for an exception, so the number can also say where it was.
        if place := getattr(builder, "status_of_errors", 0):
            unplaced = builder.icmp_signed("==", code, callconv.RETCODE_USEREXC)
            code = builder.select(unplaced, code.type(place), code)
        builder.ret(code)

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        # A compiled `except` catches everything, and must not catch Ctrl-C.
        with builder.if_then(status.is_python_exc, likely=False):
            builder.ret(PYTHON_ERROR)
        super().return_status_propagate(builder, status)

    def build_excinfo_struct(self, error: Any, arguments: Any, *place: Any) -> Any:
        # A file and a line in the machine code would be stale as soon as the function moved.
        return super().build_excinfo_struct(error, arguments, None, None)


class _GuardedContext(cpu.CPUContext):  # type: ignore[misc]
    @property
    def call_conv(self) -> Any:
        return _GuardedConvention(self)


class _GuardedLower(_Lower):
    def init(self) -> None:
        super().init()
        self.context.__class__ = _GuardedContext
        self.context.error_model = callconv.PythonErrorModel(self.context.call_conv)
        self._guard: Guard = self.func_ir.func_id.func.__globals__[GUARD]
        self._loops = [self.blocks[head] for head in compute_cfg_from_blocks(self.blocks).loops()]

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if block is self.blocks[self.firstblk]:
            self._guard.on_entry(self.builder)
        if any(block is head for head in self._loops):
            self._guard.on_loop(self.builder)

    def lower_inst(self, statement: Any) -> None:
        self.builder.status_of_errors = self._guard.status_at(statement.loc.line)
        if isinstance(statement, numba_ir.SetAttr):
            kind, value = self.typeof(statement.target.name), self.typeof(statement.value.name)
            if objection := self._guard.objection(kind, statement.attr, value):
                raise errors.TypingError(objection, statement.loc)
        super().lower_inst(statement)

    def lower_getitem(self, result: Any, expression: Any, items: Any, index: Any, call: Any) -> Any:
        if not isinstance(call.args[0], types.NumpyFlatType):
            return super().lower_getitem(result, expression, items, index, call)
        item = self._use_flat(operator.getitem, call, items, index)
        return self.context.cast(self.builder, item, call.return_type, result)

    def lower_setitem(self, items: Any, index: Any, value: Any, call: Any) -> Any:
        if not isinstance(call.args[0], types.NumpyFlatType):
            return super().lower_setitem(items, index, value, call)
        return self._use_flat(operator.setitem, call, items, index, value)

    def _use_flat(self, operation: Any, call: Any, *variables: Any) -> Any:
        """Index `array.flat` as numpy does. It is the one way that numba leaves unchecked."""
        context, builder = self.context, self.builder
        kinds = call.args[0], types.intp, *call.args[2:]
        flat, index, *value = map(self._cast_var, variables, kinds)
        size = context.get_function(len, types.intp(kinds[0]))(builder, [flat])
        index = builder.select(cgutils.is_neg_int(builder, index), builder.add(index, size), index)
        outside = builder.icmp_unsigned(">=", index, size)
        raise_if(context, builder, outside, IndexError, "index is out of bounds")
        use = context.get_function(operation, call.return_type(*kinds))
        return use(builder, [flat, index, *value])


@register_pass(mutates_CFG=True, analysis_only=False)
class _GuardedLowering(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name = "guarded_lowering"
    lowering_class = _GuardedLower


def _pipeline(state: Any, lowering_pass: type, dropped: tuple[type, ...] = ()) -> Any:
    """Return numba's passes, with one of ours to emit the LLVM IR."""
    pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
    pipeline.passes = [
        (lowering_pass if step is typed_passes.NativeLowering else step, description)
        for step, description in pipeline.passes
        if step not in dropped
    ]
    pipeline.finalize()
    return pipeline


class _UserPipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Numba's own compiler, with each function's `Guard` at work."""

    def define_pipelines(self) -> list[Any]:
        return [_pipeline(self.state, _GuardedLowering)]

    def compile_extra(self, function: Any) -> Any:
        with _temporaries_kept():
            return super().compile_extra(function)


def user_dispatcher(function: Any) -> Any:
    """Leave a user's function to numba's own machinery, which can also do recursion."""
    options = {"boundscheck": True, "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
    return numba.njit(pipeline_class=_UserPipeline, **options)(function)


@contextlib.contextmanager
def _temporaries_kept() -> Iterator[None]:
    """Numba takes each value on Python's stack to be used once, but `:=` uses one twice."""
    remove = interpreter.Interpreter._remove_unused_temporaries

    def remove_unless_copied(self: Any) -> None:
        users = GUARD in self.func_id.func.__globals__
        if not (users and any(step.opname == "COPY" for step in self.bytecode)):
            remove(self)

    interpreter.Interpreter._remove_unused_temporaries = remove_unless_copied
    try:
        yield
    finally:
        interpreter.Interpreter._remove_unused_temporaries = remove


# ---- From Python functions to LLVM modules

# They serve closures, array expressions and `with`, none of which the core's kernels have.
_NEEDLESS_PASSES = (
    untyped_passes.InlineClosureLikes,
    untyped_passes.InlineInlinables,
    untyped_passes.LiteralUnroll,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.WithLifting,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
)


_scalar_signatures: dict[tuple[Any, ...], Any] = {}


@contextlib.contextmanager
def _scalar_signatures_remembered() -> Iterator[None]:
    """Numba tries all that an operator can take, at each use and in each round of its inference.

    For plain numbers the answer never changes, and finding it is a tenth of a compile.
    """
    context = cpu_target.typing_context
    resolve = type(context).resolve_function_type

    def resolve_once(callee: Any, arguments: Any, keywords: Any) -> Any:
        scalars = all(isinstance(each, types.Number | types.Boolean) for each in arguments)
        if keywords or not (scalars and isinstance(callee, types.Function)):
            return resolve(context, callee, arguments, keywords)
        key = callee, *arguments
        if key not in _scalar_signatures:
            _scalar_signatures[key] = resolve(context, callee, arguments, keywords)
        return _scalar_signatures[key]

    before, context.resolve_function_type = context.resolve_function_type, resolve_once
    try:
        yield
    finally:
        context.resolve_function_type = before


class _CoreLower(_Lower):
    def delvar(self, name: str) -> None:
        # Numba zeroes a variable after its last use, which matters only if it holds an array.
        if self.context.data_model_manager[self.typeof(name)].contains_nrt_meminfo():
            super().delvar(name)


@register_pass(mutates_CFG=True, analysis_only=False)
class _CoreLowering(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name = "core_lowering"
    lowering_class = _CoreLower


class _CorePipeline(compiler.CompilerBase):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        with _scalar_signatures_remembered():
            return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        return [_pipeline(self.state, _CoreLowering, _NEEDLESS_PASSES)]


class _Unoptimised(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Collects a function's LLVM IR, and neither optimises it nor makes machine code of it."""

    def __init__(self, name: str) -> None:
        super().__init__(_codegen(), name)
        self.callees: list[Any] = []

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _ModuleAsLibrary:
    """Lets numba link a module of ours into a function that it compiles in its own way."""

    _reload_init = frozenset[Any]()

    def __init__(self, module: Any) -> None:
        self._module = module

    def _ensure_finalized(self) -> None:
        pass

    def _get_module_for_linking(self) -> Any:
        return self._module


def note_callee(context: Any, callee: Any, as_module: Any) -> None:
    """Say that the function being lowered calls `callee`, whose IR is `as_module(callee)`."""
    library = context.active_code_library
    if isinstance(library, _Unoptimised):
        library.callees.append(callee)
    else:
        library.add_linking_library(_ModuleAsLibrary(as_module(callee)))


class Translation(NamedTuple):
    """A function as LLVM IR, with whatever of numba's own it calls."""

    module: Any
    name: str
    wrapper_name: str
    returned: Any
    callees: list[Any]
    constants: dict[str, list[Any]]  # For each global that starts with ENVIRONMENT_PREFIX.


def translate(
    function: Any, arguments: tuple[Any, ...], returned: Any, *, wrapper: bool, nogil: bool
) -> Translation:
    """Translate a kernel of the core, or a user's function, which is one that has a `Guard`."""
    users, flags = GUARD in function.__globals__, compiler.Flags()
    # No kernel of the core divides by zero, and the test would cost a branch at each division.
    flags.error_model = "python" if users else "numpy"
    if users:
        flags.boundscheck = True
    flags.nrt = flags.no_compile = flags.no_cfunc_wrapper = True
    flags.no_cpython_wrapper, flags.release_gil = not wrapper, nogil
    library = _Unoptimised(function.__qualname__)
    contexts = cpu_target.typing_context, cpu_target.target_context
    pipeline = _UserPipeline if users else _CorePipeline
    result = compiler.compile_extra(
        *contexts, function, arguments, returned, flags, {}, library, pipeline
    )
    module = library._final_module
    for other in dict.fromkeys(library._linking_libraries):
        if other is not rtsys.library:
            module.link_in(other._get_module_for_linking(), preserve=True)
    environments = {each.name: lookup_environment(each.name) for each in module.global_variables}
    return Translation(
        module,
        result.fndesc.llvm_func_name,
        result.fndesc.llvm_cpython_wrapper_name,
        result.signature.return_type,
        library.callees,
        {name: list(each.consts) for name, each in environments.items() if each},
    )


# ---- From LLVM modules to machine code


def _codegen() -> Any:
    return cpu_target.target_context.codegen()


@functools.cache
def machine_settings() -> str:
    """Describe the processor, and those of numba's settings that change the machine code."""
    names = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUG_NRT", "USING_SVML")
    return repr((_codegen().magic_tuple(), [getattr(config, name) for name in names]))


def parse_module(text: str) -> Any:
    module = binding.parse_assembly(text)
    module.triple, module.data_layout = binding.get_process_triple(), _codegen()._data_layout
    return module


def reference_counting() -> Any:
    """Return a copy of the module with numba's functions for counting references."""
    rtsys.initialize(cpu_target.target_context)
    return rtsys.library._get_module_for_linking().clone()


def pass_builder() -> Any:
    return _codegen()._pass_builder()


def optimise(module: Any) -> None:
    library = _codegen().create_library("centitick")
    library._final_module = module
    library._optimize_final_module()


def emit_object(module: Any) -> bytes:
    return bytes(_codegen()._tm.emit_object(module))


def define_symbols(names: list[str]) -> bool:
    """Have numba supply what machine code calls, and tell whether all of it is there.

    LLVM ends the process if a symbol is missing. Numba defines a few only on importing all its
    implementations, which takes longer than the rest of a warm start.
    """
    rtsys.initialize(cpu_target.target_context)
    if not all(map(binding.address_of_symbol, names)):
        cpu_target.target_context.refresh()
    engine = _codegen()._engine
    return all(binding.address_of_symbol(name) or engine.is_symbol_defined(name) for name in names)


def load_object(code: bytes) -> None:
    engine = _codegen()._engine._ee
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()


def address_of_symbol(name: str) -> int:
    """Return the address of something that loaded machine code defines."""
    return int(_codegen()._engine.get_global_value_address(name))


def new_environment(symbol: str, constants: list[Any]) -> Any:
    """Give loaded machine code its Python objects. The caller must keep the result alive."""
    environment = Environment({})
    environment.consts.extend(constants)
    _codegen().set_env(symbol, environment)
    return environment


def python_function(name: str, wrapper: int) -> Any:
    """Return a built-in function that calls the wrapper at an address."""
    return _dynfunc.make_function(sys.modules[__name__], name, "", wrapper, Environment({}), None)
