// Runs a regular expression's automaton over each line of a log, counting matches and noting the first.
__kernel void match_pattern(__global const uchar* text, __global const uint* starts, __global const uint* lengths,
                            __constant uchar* classes, __global const ushort* transitions,
                            __global uint* matches, __global int* firstMatch, uint classCount, uint firstAccepting) {
  const uint line = get_global_id(0);
  __global const uchar* begin = text + starts[line];
  __global const uchar* end = begin + lengths[line];
  ushort state = 0;
  uint count = 0;

  firstMatch[line] = -1;
  for (__global const uchar* p = begin; p != end; ++p) {
    state = transitions[state * classCount + classes[*p]];
    if (state >= firstAccepting) {
      if (count++ == 0) firstMatch[line] = p - begin;
      state = 0;
    }
  }
  matches[line] = count;
}
