"""What `_compile/numba_internals.py` takes for granted of numba, one thing at a time.

When a new numba breaks the compiler, run this first: the test that fails names what has changed.
The lists of names need nothing of ours to import, so they report even when `ecs` does not.
"""

import ast
import inspect
import pkgutil
from pathlib import Path

import numba
import pytest

ROOT = Path(__file__).parents[2]
INTERNALS = ROOT / "ecs" / "_compile" / "numba_internals.py"
TREE = ast.parse(INTERNALS.read_text("utf-8"))
PUBLIC_MODULES = ("", "numba", "numba.extending", "numba.extending.models", "numba.types")
DOCUMENTED = ("numba.__version__", "numba.extending.typeof_impl.register")

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="needs the compiler")


def imports_from_numba(tree):
    """Return the full name of each thing, by the name under which it is used."""
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            found |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
        elif isinstance(node, ast.Import):
            found |= {each.asname or each.name: each.name for each in node.names}
    return {short: full for short, full in found.items() if full.split(".")[0] == "numba"}


def used_names(tree, imported):
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id=short), attr=member) if short in imported:
                yield f"{imported[short]}.{member}"


def private_uses(text):
    tree = ast.parse(text)
    imported = imports_from_numba(tree)
    for name in (*imported.values(), *used_names(tree, imported)):
        module, _, member = name.rpartition(".")
        inner = member[0] == "_" or member in ("core", "cpython", "misc", "np")
        if name not in DOCUMENTED and (inner or module not in PUBLIC_MODULES):
            yield name
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id="context" | "builder"), attr=member):
                if member[0] == "_" or member == "call_conv":
                    yield ast.unparse(node)


def test_no_other_file_reaches_into_numba():
    uses = {
        path.name: list(private_uses(path.read_text("utf-8")))
        for path in sorted(ROOT.glob("ecs/**/*.py"))
        if path != INTERNALS
    }
    assert {name: found for name, found in uses.items() if found} == {}


def test_reaching_into_numba_is_noticed():
    text = "import numba\nfrom numba.core import ir\nnumba.core.x\ncontext.call_conv\nnumba.typeof"
    assert list(private_uses(text)) == ["numba.core.ir", "numba.core", "context.call_conv"]


def _all_names():
    """Those that the file uses itself, and those of the modules that it hands on."""
    imported = imports_from_numba(TREE)
    names = set(imported.values())
    for path in INTERNALS.parent.glob("*.py"):
        names |= set(used_names(ast.parse(path.read_text("utf-8")), imported))
    return sorted(names)


def test_every_name_that_is_used_still_exists():
    # Some attributes of numba's runtime can be read only after something has been compiled.
    numba.njit(lambda: 0)()

    def exists(name):
        try:
            pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            return False
        return True

    assert len(_all_names()) > 60
    assert [name for name in _all_names() if not exists(name)] == []


# The methods that are overridden, replaced or called by position, with their parameters.
METHODS = {
    "callconv.CPUCallConv._get_excinfo_argument": "self func",
    "callconv.CPUCallConv._get_return_status": "self builder code excinfoptr",
    "callconv.CPUCallConv._return_errcode_raw": "self builder code",
    "callconv.CPUCallConv.build_excinfo_struct": "self exc exc_args loc func_name",
    "callconv.CPUCallConv.get_return_type": "self ty",
    "callconv.CPUCallConv.return_status_propagate": "self builder status",
    "callconv.CPUCallConv.return_user_exc": "self builder exc exc_args loc func_name",
    "codegen.JITCodeLibrary._ensure_finalized": "self",
    "codegen.JITCodeLibrary._get_module_for_linking": "self",
    "codegen.JITCodeLibrary._optimize_final_module": "self",
    "codegen.JITCodeLibrary._optimize_functions": "self ll_module",
    "codegen.JITCodeLibrary.finalize": "self",
    "codegen.JITCPUCodegen._pass_builder": "self kwargs",
    "codegen.JITCPUCodegen.set_env": "self env_name env",
    "compiler.CompilerBase.compile_extra": "self func",
    "compiler.compile_extra": (
        "typingctx targetctx func args return_type flags locals library pipeline_class"
    ),
    "interpreter.Interpreter._remove_unused_temporaries": "self",
    "lowering.Lower._cast_var": "self var ty",
    "lowering.Lower.delvar": "self name",
    "lowering.Lower.init": "self",
    "lowering.Lower.lower_binop": "self resty expr op",
    "lowering.Lower.lower_getitem": "self resty expr value index signature",
    "lowering.Lower.lower_inst": "self inst",
    "lowering.Lower.lower_setitem": "self target_var index_var value_var signature",
    "lowering.Lower.pre_block": "self block",
    "typing.context.BaseContext.resolve_function_type": "self func args kws",
}


@pytest.mark.parametrize("name", METHODS)
def test_a_method_keeps_its_parameters(name):
    method = pkgutil.resolve_name(f"numba.core.{name}")
    assert " ".join(inspect.signature(method).parameters) == METHODS[name]


@pytest.fixture
def internals():
    return pkgutil.resolve_name("ecs._compile.numba_internals")


def test_the_code_generator_keeps_its_parts(internals):
    generator = internals._codegen()
    library = generator.create_library("trial")
    wanted = [(generator, name) for name in ("_data_layout", "_engine", "_tm")]
    wanted += [(generator._engine, "_ee"), (library, "_final_module")]
    wanted += [(library, "_linking_libraries"), (library, "_reload_init")]
    assert [name for owner, name in wanted if not hasattr(owner, name)] == []


def test_the_passes_that_are_dropped_or_replaced_are_in_the_pipeline(internals):
    flags, target = internals.compiler.Flags(), internals.cpu_target
    contexts = target.typing_context, target.target_context
    state = internals.compiler.Compiler(*contexts, None, (), None, flags, {}).state
    pipeline = internals.compiler.DefaultPassBuilder.define_nopython_pipeline(state)
    expected = {*internals._NEEDLESS_PASSES, internals.typed_passes.NativeLowering}
    assert expected <= {step for step, _ in pipeline.passes}


def test_every_positive_status_is_a_users_exception(internals):
    """That is what lets a status also say in which line a system failed."""
    conventions = internals.callconv
    assert (conventions.RETCODE_USEREXC.constant, conventions.FIRST_USEREXC) == (1, 1)
    assert internals.PYTHON_ERROR.constant == -1


def test_a_translation_is_unoptimised_ir_with_its_environment(internals):
    def double(number):
        return number * 2

    with internals.global_compiler_lock:
        translation = internals.translate(double, (numba.int64,), None, wrapper=True, nogil=True)
    module = translation.module
    assert translation.returned == numba.int64
    assert " mul " in str(module.get_function(translation.name))
    assert "PyEval_SaveThread" in str(module.get_function(translation.wrapper_name))
    names = [each.name for each in module.global_variables]
    assert any(name.startswith(internals.ENVIRONMENT_PREFIX) for name in names)


def test_a_reference_count_is_the_first_word_of_its_record(internals):
    """programs.py has its own functions for counting, which need no atomic instruction."""
    with internals.global_compiler_lock:
        module = internals.reference_counting()
    assert "getelementptr" not in str(module.get_function("NRT_incref"))
    assert "NRT_MemInfo_call_dtor" in str(module.get_function("NRT_decref"))
