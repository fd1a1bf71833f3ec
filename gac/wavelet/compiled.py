"""How this package's loops are compiled.

Numba notices a change only in the file that defines a kernel. After editing a kernel that another
file's kernel calls, delete this package's `__pycache__`.
"""

from numba import njit

# NumPy's error model leaves out the test for division by zero, which would stop a loop from being
# vectorised. Sums may be reordered and fused; infinities keep their meaning.
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
