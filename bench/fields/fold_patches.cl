// Sums unfolded convolution patches back into image planes, in a grid-stride loop.
#define KERNEL_LOOP(i, n) for (int i = get_global_id(0); i < (n); i += get_global_size(0))
typedef float Dtype;

__kernel void fold_patches(const int n, __global const Dtype* col, const int height, const int width, const int ksize,
                           const int pad, const int stride, const int col_h, const int col_w, __global Dtype* im) {
  KERNEL_LOOP(index, n) {
    const int w = index % width + pad;
    const int h = (index / width) % height + pad;
    const int c = index / (width * height);
    const int w_begin = (w < ksize) ? 0 : (w - ksize) / stride + 1;
    const int h_begin = (h < ksize) ? 0 : (h - ksize) / stride + 1;
    const int w_end = min(w / stride + 1, col_w);
    const int h_end = min(h / stride + 1, col_h);
    Dtype val = 0;
    for (int ph = h_begin; ph < h_end; ++ph) {
      for (int pw = w_begin; pw < w_end; ++pw) {
        const int tap = (c * ksize + h - ph * stride) * ksize + w - pw * stride;
        val += col[(tap * col_h + ph) * col_w + pw];
      }
    }
    im[index] = val;
  }
}
