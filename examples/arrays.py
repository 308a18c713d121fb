# An ordinary OpenCL host program, for trying the tools on. It needs pyopencl: on Debian, python3-pyopencl.
import numpy
import pyopencl
from pyopencl import array

queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
x = array.to_device(queue, numpy.ones(1_000_000, numpy.float32))
for _ in range(400):
    x = 0.5 * x + 1
print(array.max(x).get())
