// The gradient of a strided convolution's input: each pixel gathers its entries from the matrix of unfolded patches.
#define KERNEL_LOOP(i, n) for (int i = get_global_id(0); i < (n); i += get_global_size(0))

__kernel void fold_columns(const int n, __global const float* columns, const int height, const int width, const int ksize,
                           const int pad, const int stride, const int heightCol, const int widthCol, __global float* image) {
  KERNEL_LOOP(index, n) {
    const int x = index % width + pad;
    const int y = index / width % height + pad;
    const int channel = index / (width * height);
    const int firstX = x < ksize ? 0 : (x - ksize) / stride + 1, lastX = min(x / stride, widthCol - 1);
    const int firstY = y < ksize ? 0 : (y - ksize) / stride + 1, lastY = min(y / stride, heightCol - 1);

    float sum = 0.0f;
    for (int v = firstY; v <= lastY; v++) {
      for (int u = firstX; u <= lastX; u++) {
        int row = (channel * ksize + y - v * stride) * ksize + x - u * stride;
        sum += columns[(row * heightCol + v) * widthCol + u];
      }
    }
    image[index] = sum;
  }
}
