"""pyopencl's arrays, reductions, scans, sorts and random numbers, against numpy."""
import numpy as np
import pyopencl as cl
import pyopencl.array as array
from pyopencl import clmath
from pyopencl.algorithm import RadixSort, copy_if
from pyopencl.bitonic_sort import BitonicSort
from pyopencl.clrandom import PhiloxGenerator
from pyopencl.scan import ExclusiveScanKernel

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)
reals, wholes = random.uniform(0.5, 2, 100_003).astype("f4"), random.integers(0, 1000, 100_003).astype("i4")
device_reals, device_wholes = array.to_device(queue, reals), array.to_device(queue, wholes)

np.testing.assert_allclose((2 * device_reals + device_wholes).get(), 2 * reals + wholes, rtol=1e-6)
np.testing.assert_allclose(clmath.exp(device_reals).get(), np.exp(reals), rtol=1e-6)

assert array.sum(device_wholes).get() == wholes.sum()
assert array.max(device_reals).get() == reals.max()
np.testing.assert_allclose(array.dot(device_reals, device_reals).get(), reals.astype("f8") @ reals, rtol=1e-4)

np.testing.assert_array_equal(array.cumsum(device_wholes).get(), wholes.cumsum())
scanned = ExclusiveScanKernel(context, np.int32, "a + b", "0")(device_wholes.copy())
np.testing.assert_array_equal(scanned.get(), wholes.cumsum() - wholes)
kept, count, _ = copy_if(device_wholes, "ary[i] > 300")
np.testing.assert_array_equal(kept.get()[: count.get()], wholes[wholes > 300])

(ordered,), _ = RadixSort(context, "int *keys", "keys[i]", ["keys"])(device_wholes, key_bits=10)
np.testing.assert_array_equal(ordered.get(), np.sort(wholes))
ordered, _ = BitonicSort(context)(array.to_device(queue, reals[:4096]))
np.testing.assert_array_equal(ordered.get(), np.sort(reals[:4096]))

generator = PhiloxGenerator(context, seed=1)
for drawn, expected in [
    (generator.uniform(queue, 10**6, np.float32), random.uniform(size=10**6)),
    (generator.normal(queue, 10**6, np.float64), random.normal(size=10**6)),
]:
    shares = np.linspace(0.05, 0.95, 19)
    np.testing.assert_allclose(np.quantile(drawn.get(), shares), np.quantile(expected, shares), atol=0.02)
print("agrees")
