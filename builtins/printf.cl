// What the code that src/passes/prelink/lower-printf.ts makes calls.
#include "log.h"

extern global Log __glasscl_service_printf;

global void* __glasscl_printf_buffer(ulong bytes) { return append(&__glasscl_service_printf, bytes); }

ulong __glasscl_string_length(const char* text) {
  ulong length = 0;
  while (text && text[length]) length++;
  return length;
}

void __glasscl_copy_string(global char* to, const char* text, ulong length) {
  for (ulong index = 0; index < length; index++) to[index] = text[index];
}
