import subprocess
import sys

UNBUILT = """
import gc
from numba.core.dispatcher import Dispatcher
from app.serving.warmup import warm_up

warm_up()
kernels = [
    one for one in gc.get_objects()
    if isinstance(one, Dispatcher) and one.py_func.__module__.startswith("app.recommend")
    and not one.targetoptions["no_cpython_wrapper"]
]
print(len(kernels), *(one.py_func.__name__ for one in kernels if not one.signatures))
"""


def test_no_request_has_to_wait_for_a_kernel_to_compile():
    count, *unbuilt = subprocess.check_output([sys.executable, "-c", UNBUILT], text=True).split()
    assert int(count) > 20
    assert unbuilt == []
