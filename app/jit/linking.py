"""Compiling an inner function no further than its callers need.

numba would optimise it with all that it calls and turn that into machine code, and then do both
again for each caller. That is half of all the time to compile.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _NeverRun:
    """Stands for the code generator, which has no address for code that it was not given."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: object) -> None:
        pass


class _LinkedOnly(JITCodeLibrary):  # type: ignore[misc]  # numba is untyped
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class InnerCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        state = self.state
        codegen = _NeverRun(state.targetctx.codegen())
        state.library = _LinkedOnly(codegen, state.func_id.func_qualname)
        return super().define_pipelines()
