// A toy block scrambler in integers: a key schedule, rounds of mixing, a checksum and a histogram for each group.
#define ROUNDS 4
#define LANES 4
#define BINS 16
#define GROUP 32
#define GOLDEN 0x9e3779b9u
#define ROTATE(x, n) (((x) << (n)) | ((x) >> (32 - (n))))

typedef struct {
  uint word[LANES];
  uint counter;
} State;

typedef struct {
  uint low;
  uint high;
} Pair;

constant uint SUBSTITUTION[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};
constant uint PRIMES[8] = {2, 3, 5, 7, 11, 13, 17, 19};

uint substitute(uint value) {
  uint result = 0;
  for (int nibble = 0; nibble < 8; nibble++) {
    uint digit = (value >> (4 * nibble)) & 15u;
    result |= SUBSTITUTION[digit] << (4 * nibble);
  }
  return result;
}

uint avalanche(uint value) {
  value ^= value >> 16;
  value *= 0x7feb352du;
  value ^= value >> 15;
  value *= 0x846ca68bu;
  value ^= value >> 16;
  return value;
}

uint count_bits(uint value) {
  uint total = 0;
  while (value != 0) {
    value &= value - 1;
    total++;
  }
  return total;
}

uint common_divisor(uint a, uint b) {
  for (int step = 0; step < 12 && b != 0; step++) {
    uint rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

Pair widen(uint a, uint b) {
  ulong product = (ulong)a * b;
  Pair pair;
  pair.low = (uint)product;
  pair.high = (uint)(product >> 32);
  return pair;
}

void seed_state(State* state, uint seed, uint position) {
  for (int lane = 0; lane < LANES; lane++) {
    seed += GOLDEN;
    state->word[lane] = avalanche(seed ^ position);
  }
  state->counter = position;
}

void quarter_round(State* state, uint key) {
  state->word[0] += state->word[1];
  state->word[3] ^= state->word[0];
  state->word[3] = ROTATE(state->word[3], 16);
  state->word[2] += state->word[3];
  state->word[1] ^= state->word[2];
  state->word[1] = ROTATE(state->word[1], 12);
  state->word[0] += key;
  state->counter++;
}

uint fold_state(const State* state) {
  uint folded = state->counter;
  for (int lane = 0; lane < LANES; lane++) {
    folded = folded * 31u + state->word[lane];
  }
  return folded;
}

uint round_key(global const uint* keys, uint round, uint salt) {
  uint key = keys[round & 7u];
  if (round & 1u) {
    key ^= salt;
  } else {
    key += salt * PRIMES[round & 7u];
  }
  return key;
}

int centre(uint value) {
  int sample = (int)(value & 0xffffu) - 32768;
  return sample >> 3;
}

uint checksum_step(uint checksum, uint value) {
  checksum ^= value;
  for (int bit = 0; bit < 4; bit++) {
    if (checksum & 1u) {
      checksum = (checksum >> 1) ^ 0xedb88320u;
    } else {
      checksum >>= 1;
    }
  }
  return checksum;
}

uint classify(uint value) {
  switch (value & 3u) {
    case 0:
      return value >> 28;
    case 1:
      return (value >> 12) & 15u;
    case 2:
      return count_bits(value) & 15u;
    default:
      return value & 15u;
  }
}

uint reverse_bytes(uint value) {
  uint outer = (value << 24) | (value >> 24);
  uint inner = ((value & 0xff00u) << 8) | ((value >> 8) & 0xff00u);
  return outer | inner;
}

uint median_of_three(uint a, uint b, uint c) {
  if (a > b) {
    uint held = a;
    a = b;
    b = held;
  }
  if (b > c) {
    b = c;
  }
  return a > b ? a : b;
}

kernel void scramble(global const uint* input, global const uint* keys, global uint* output, global uint* sums,
                     global uint* histogram, uint seed, int count) {
  local uint partial[GROUP];
  local uint bins[BINS];
  int id = get_global_id(0);
  int lane = get_local_id(0);
  int group = get_group_id(0);

  if (lane < BINS) {
    bins[lane] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  uint block = id < count ? input[id] : 0u;
  uint before = id > 0 ? input[id - 1] : seed;
  uint salt = avalanche(before + seed);
  State state;
  seed_state(&state, seed, id);
  state.word[0] ^= block;

  uint checksum = 0xffffffffu;
  for (uint round = 0; round < ROUNDS; round++) {
    uint key = round_key(keys, round, salt);
    quarter_round(&state, key);
    state.word[2] = substitute(state.word[2]);
    checksum = checksum_step(checksum, state.word[1]);
  }

  uint result = fold_state(&state);
  Pair pair = widen(result, GOLDEN);
  result ^= pair.high;
  result += pair.low >> 7;

  int bias = 0;
  for (int tap = 0; tap < LANES; tap++) {
    bias += centre(state.word[tap]);
  }
  result += (uint)bias;

  uint divisor = common_divisor((block & 1023u) + 1u, (salt & 255u) + 1u);
  if (divisor > 1u) {
    result ^= divisor << 20;
  }
  uint weight = count_bits(checksum);
  if (weight > 16u) {
    result = ~result;
  } else if (weight < 12u) {
    result = ROTATE(result, 5);
  }
  uint4 spread = (uint4)(result, checksum, salt, block);
  spread = spread * (uint4)(3u, 5u, 7u, 9u) + spread.wzyx;
  result ^= spread.x + spread.z;
  result += min(spread.y, spread.w);

  result ^= reverse_bytes(salt);
  result += median_of_three(block, before, checksum);

  if (id < count) {
    output[id] = result;
  }
  atomic_inc(&bins[classify(result)]);
  partial[lane] = checksum;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int stride = GROUP / 2; stride > 0; stride /= 2) {
    if (lane < stride) {
      partial[lane] += partial[lane + stride];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lane == 0) {
    sums[group] = partial[0];
  }
  if (lane < BINS) {
    histogram[group * BINS + lane] = bins[lane];
  }
}
