; A host's module with one function for the GPU, for the plug-in embed-ptx.js.
target triple = "x86_64-unknown-linux-gnu"

define float @device_saxpy(float %a, float %x, float %y) {
  %product = fmul float %a, %x
  %sum = fadd float %product, %y
  ret float %sum
}

define i32 @main() {
  ret i32 0
}
