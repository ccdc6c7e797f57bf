"""Calls from machine code back into Python, among them the one that hears Ctrl-C.

Python runs a signal's handler only when it runs some Python. So a user's loop or recursion polls:
now and then it looks at the clock, and some thirty times a second it takes the GIL to call `_heed`.
"""

import contextlib
import ctypes
import functools
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import binding, ir
from numba import types

from ecs._compile import numba_internals
from ecs._compile.callables import compiled_as
from ecs._compile.numba_internals import PYTHON_ERROR, cgutils

_WORD = ir.IntType(64)
_NANOSECONDS_BETWEEN_HEEDING = 30_000_000
# A loop looks at the clock once in this many turns, and a recursion once in so many calls.
TURNS_BETWEEN_POLLS = 256

# The fields of a thread's record.
_NEXT_HEEDING, _STACK_LIMIT, _CALLS = range(3)

_CLOCK = (
    """
declare i32 @PyTime_MonotonicRaw(ptr)
define i64 @centitick.clock() {
  %time = alloca i64
  call i32 @PyTime_MonotonicRaw(ptr %time)
  %now = load i64, ptr %time
  ret i64 %now
}"""
    if sys.version_info >= (3, 13)
    else """
declare i64 @_PyTime_GetMonotonicClock()
define i64 @centitick.clock() {
  %now = call i64 @_PyTime_GetMonotonicClock()
  ret i64 %now
}"""
)

# Each function but the clock returns whether a Python exception has been set.
_RUNTIME = """
declare i32 @PyGILState_Ensure()
declare void @PyGILState_Release(i32)
declare ptr @PyObject_CallFunction(ptr, ptr, ...)
declare void @Py_DecRef(ptr)
declare ptr @PyThread_tss_get(ptr)
@centitick.heed = external global i8
@centitick.thread_key = external global i8
@one_integer = private constant [2 x i8] c"L\\00"

define i1 @centitick.call_python(ptr %function, i64 %number) {
  %gil = call i32 @PyGILState_Ensure()
  %result = call ptr (ptr, ptr, ...) @PyObject_CallFunction(
      ptr %function, ptr @one_integer, i64 %number)
  call void @Py_DecRef(ptr %result)
  call void @PyGILState_Release(i32 %gil)
  %failed = icmp eq ptr %result, null
  ret i1 %failed
}

define i1 @centitick.poll() {
  %record = call ptr @PyThread_tss_get(ptr @centitick.thread_key)
  %first = icmp eq ptr %record, null
  br i1 %first, label %heed, label %look
look:
  %next = load i64, ptr %record
  %now = call i64 @centitick.clock()
  %due = icmp sge i64 %now, %next
  br i1 %due, label %heed, label %end
heed:
  %failed = call i1 @centitick.call_python(ptr @centitick.heed, i64 0)
  ret i1 %failed
end:
  ret i1 false
}

define i1 @centitick.descend() {
  %local = alloca i8
  %stack = ptrtoint ptr %local to i64
  %record = call ptr @PyThread_tss_get(ptr @centitick.thread_key)
  %first = icmp eq ptr %record, null
  br i1 %first, label %heed, label %measure
measure:
  %limit_field = getelementptr i64, ptr %record, i64 1
  %limit = load i64, ptr %limit_field
  %deep = icmp ult i64 %stack, %limit
  br i1 %deep, label %heed, label %count
count:
  %calls_field = getelementptr i64, ptr %record, i64 2
  %old = load i64, ptr %calls_field
  %calls = add i64 %old, 1
  store i64 %calls, ptr %calls_field
  %phase = urem i64 %calls, TURNS
  %due = icmp eq i64 %phase, 0
  br i1 %due, label %poll, label %end
poll:
  %interrupted = call i1 @centitick.poll()
  ret i1 %interrupted
heed:
  %failed = call i1 @centitick.call_python(ptr @centitick.heed, i64 %stack)
  ret i1 %failed
end:
  ret i1 false
}
""".replace("TURNS", str(TURNS_BETWEEN_POLLS))

_thread = threading.local()


@contextlib.contextmanager
def stopping_when(stopped: Callable[[], bool]) -> Iterator[None]:
    """Within this block, act as on Ctrl-C once `stopped()` is true, for threads that hear none."""
    outer = getattr(_thread, "stopped", None)
    _thread.stopped = stopped
    try:
        yield
    finally:
        _thread.stopped = outer


def stop_if_asked() -> None:
    stopped = getattr(_thread, "stopped", None)
    if stopped and stopped():
        raise KeyboardInterrupt


def _stack_bytes() -> int:
    """Return the size of this thread's stack, or less."""
    size = 1 << 20
    if sys.platform != "win32":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_STACK)[0]
        size = min(limit, 8 << 20) if limit > 0 else 2 << 20
    # Asking for the size also sets it to the default, so it is put back.
    threading.stack_size(chosen := threading.stack_size())
    return size if not chosen or threading.current_thread() is threading.main_thread() else chosen


def _heed(stack: int) -> None:
    """Python runs pending handlers on entering this. `stack` is zero, or a recursion's address."""
    if not hasattr(_thread, "record"):
        # Until the stack has been seen, its limit is one that every address is below.
        _thread.record = (ctypes.c_int64 * 3)(0, -1, 0)
    record = _thread.record
    ctypes.pythonapi.PyThread_tss_set(_thread_key(), record)
    record[_NEXT_HEEDING] = time.monotonic_ns() + _NANOSECONDS_BETWEEN_HEEDING
    stop_if_asked()
    if stack and record[_STACK_LIMIT] == -1:
        # The rest is left for whatever had used the stack already, and for raising the error.
        record[_STACK_LIMIT] = stack - _stack_bytes() * 7 // 8 + (128 << 10)
    elif 0 < stack < record[_STACK_LIMIT]:
        raise RecursionError("a recursion has used up the stack; it may have no end")


@functools.cache
def _thread_key() -> ctypes.c_void_p:
    allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))
    key = ctypes.c_void_p(allocate())
    ctypes.pythonapi.PyThread_tss_create(key)
    return key


def name_function(symbol: str, function: Callable[[int], object]) -> None:
    """Let machine code find a Python function, which the caller must keep alive."""
    binding.add_symbol(symbol, id(function))


@functools.cache
def load_runtime() -> None:
    """Define what the code emitted here calls. It must come before any of that is loaded."""
    name_function("centitick.heed", _heed)
    binding.add_symbol("centitick.thread_key", _thread_key().value)
    module = numba_internals.parse_module(_CLOCK + _RUNTIME)
    numba_internals.load_object(numba_internals.emit_object(module))
    for function in module.functions:
        if not function.is_declaration:
            binding.add_symbol(function.name, numba_internals.address_of_symbol(function.name))


def _call(builder: Any, name: str, returned: Any, *arguments: Any, unseen: bool = False) -> Any:
    """An `unseen` function changes no memory that the caller can see."""
    kind = ir.FunctionType(returned, [each.type for each in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"centitick.{name}")
    function.attributes.add("nounwind")
    if unseen:
        function.attributes.add("inaccessiblememonly")
    return builder.call(function, arguments)


def _return_if(builder: Any, failed: Any) -> None:
    with builder.if_then(failed, likely=False):
        builder.ret(PYTHON_ERROR)


def emit_poll(builder: Any) -> None:
    _return_if(builder, _call(builder, "poll", cgutils.bool_t, unseen=True))


def emit_descent(builder: Any) -> None:
    _return_if(builder, _call(builder, "descend", cgutils.bool_t, unseen=True))


def emit_python_call(builder: Any, function: Any, number: Any) -> None:
    _return_if(builder, _call(builder, "call_python", cgutils.bool_t, function, number))


def _emit_call_python(context: Any, builder: Any, call: Any, values: Any) -> Any:
    emit_python_call(builder, builder.inttoptr(values[0], cgutils.voidptr_t), values[1])
    return context.get_dummy_value()


@compiled_as(lambda function, number: (types.none, _emit_call_python))
def call_python(function: int, number: int) -> None:
    """Call the Python function that has this `id`, with the GIL."""
    ctypes.cast(function, ctypes.py_object).value(number)


def _emit_clock(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return _call(builder, "clock", _WORD, unseen=True)


@compiled_as(lambda: (types.int64, _emit_clock))
def clock() -> int:
    """Return the time in nanoseconds. No result may depend on it."""
    return time.monotonic_ns()
