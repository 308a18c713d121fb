// A filtered GROUP BY over a table of sales: each group's totals of rows, quantity and revenue for every region.
#define REGIONS 25

kernel void sales_summary(global const ushort* dates, global const uchar* regions, global const uchar* quantities,
                          global const int* prices, global const uchar* discounts, global ulong* partials, int rows,
                          int from, int until) {
  local uint count[REGIONS], units[REGIONS], low[REGIONS], high[REGIONS];
  int lid = get_local_id(0);
  if (lid < REGIONS) count[lid] = units[lid] = low[lid] = high[lid] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int row = get_global_id(0); row < rows; row += get_global_size(0)) {
    int date = dates[row];
    if (date >= from && date < until && quantities[row] < 40) {
      int region = regions[row];
      uint revenue = (uint)((long)prices[row] * quantities[row] * (100 - discounts[row]) / 100);
      atomic_inc(&count[region]);
      atomic_add(&units[region], quantities[row]);
      // The revenue is a 64-bit sum kept in two words.
      uint old = atomic_add(&low[region], revenue);
      if (old + revenue < old) atomic_inc(&high[region]);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (lid < REGIONS) {
    global ulong* out = partials + (get_group_id(0) * REGIONS + lid) * 3;
    out[0] = count[lid];
    out[1] = units[lid];
    out[2] = upsample(high[lid], low[lid]);
  }
}
