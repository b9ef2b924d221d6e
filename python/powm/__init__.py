"""Fast modular exponentiation.

`pow` replaces the built-in, and `pow_batch` does many at once. For public numbers, `pow_vartime`
and `pow_batch_vartime` are faster. `Modulus`, `FixedBase`, `CrtModulus` and `CrtKey` are set up once
for many powers. Threads may share them, and they can be pickled.

Any argument that is an integer may be anything with `__index__`, and results are `int`. A modulus
has at most 65,536 bits. Long calls release the GIL, and Ctrl-C stops them.
"""

from ._powm import *
from ._powm import __all__ as __all__
