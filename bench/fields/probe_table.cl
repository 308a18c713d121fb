// Looks keys up in an open-addressed hash table.
kernel void probe_table(global const uint* table, global const uint* keys, global int* places, uint mask) {
  uint key = keys[get_global_id(0)], h = key;
  h = (h ^ h >> 16) * 0x7feb352du;
  h = (h ^ h >> 15) * 0x846ca68bu;
  for (uint tries = 0; tries < 32; tries++) {
    uint at = (h + tries) & mask, found = table[at];
    if (found == key || found < 300) {
      places[get_global_id(0)] = found == key ? at : -1;
      return;
    }
  }
}
