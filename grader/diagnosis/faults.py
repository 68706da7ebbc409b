"""What to say of a call that gave no result."""

import re

from grader.diagnosis.findings import Finding
from grader.sandbox.worker.messages import Fault

_HINTS = {
    r"name 'np' is not defined": "Add `import numpy as np` at the top.",
    r"^NameError": "Check its spelling, and that a line above sets or imports it.",
    r"'module' object is not callable": "Import the function: `from FILE import FUNCTION`.",
    r"not compiled with CUDA|NVIDIA driver|No CUDA GPUs": (
        "Grading is on the CPU. Take the device from an argument, as in `device=x.device`."
    ),
    r"bitwise_xor|operand type\(s\) for \^": "In Python a power is `**`, not `^`.",
    r"Generator' object has no attribute": "A Generator has `normal`, `uniform` and `integers`.",
    r"'NoneType'": "A value is None, as the result of `shuffle`, `append` or `reverse` is.",
    r"positional arguments?": "Compare the parameters with the starter's, and with each call.",
    r"truth value of an array": "`if`, `and` and `max` take one number. See `np.where`.",
    r"broadcast|matmul|not aligned": "Print the shapes of the arrays on that line.",
}


def describe_fault(fault: Fault) -> Finding:
    if fault.kind == "syntax":
        return Finding("syntax-error", "it has a syntax error", fault.text)
    if fault.kind == "unfinished":
        return Finding(None, "it reaches code that is not written yet")
    if fault.kind == "timeout":
        return Finding(None, f"it {fault.text}", hint="Look for a loop that never ends.")
    if fault.kind == "missing":
        seen = f"it imports {fault.text}, which is neither installed nor among the files"
        hint = "If it is a library that you trust, install it beside gradeck"
        hint += f": pip install {fault.text}"
        return Finding(None, seen, hint=f"{hint}. If it is a file, hand it in too.")
    if fault.kind == "refused":
        hint = "Do without that, or have the instructor mark it by hand."
        return Finding(None, f"it tries to {fault.text}, which is not allowed here", hint=hint)
    if fault.kind == "crash":
        return Finding(None, f"it {fault.text}")
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, fault.text)), "")
    return Finding(None, f"it raises {fault.text.strip()}", hint=hint)
