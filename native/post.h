/*
 * The stub's way to return from a call without waiting. When glasscl answers a call, it may give a permit for calls
 * like it. Two calls are alike if their keys are equal, and each parameter's role says what it adds to the key.
 */

/* `Role` in src/driver/entry.ts says what they mean. */
enum { WORD, HALF, OBJECT, SIZES, VALUE, LIST, MAKES, RETAINS, RELEASES };

/* With `element_bytes`, it points to as many elements as the argument `count_at` places from it says, or to one. */
typedef struct {
  int8_t role, count_at, element_bytes;
} Parameter;

enum { MOST_SIZES = 3, PERMITS = 4096, WAYS = 4 };

typedef struct {
  uint32_t bytes, kin;
  Word key[1 + MOST_ARGUMENTS + MOST_HINTS * MOST_SIZES];
} Permit;

typedef struct {
  const Parameter *parameters;
  const Word *arguments;
  int entry, count;
  /* Its `bytes` is 0 if the call can have no permit. */
  Permit wanted;
  uint32_t first_way;
  Handle *counted, **makes;
  int count_change;
} Call;

static Shared *shared;
static Permit permits[PERMITS + WAYS];
static pthread_mutex_t posting = PTHREAD_MUTEX_INITIALIZER;

static Word pointed_bytes(const Call *call, int index) {
  Parameter parameter = call->parameters[index];
  if (!parameter.element_bytes || !call->arguments[index]) return 0;
  return (Word)(parameter.count_at ? (uint32_t)call->arguments[index + parameter.count_at] : 1) * parameter.element_bytes;
}

static void pack(const Call *call, Request *request) {
  Word *end = mempcpy(request->words, call->arguments, call->count * sizeof(Word));
  for (int i = 0; i < call->count; i++) {
    Word bytes = pointed_bytes(call, i);
    if (!bytes || bytes > HINT_BYTES) continue;
    *end++ = call->arguments[i], *end++ = bytes;
    memcpy(end, (void *)call->arguments[i], bytes);
    end += (bytes + 7) / 8;
  }
  request->entry = call->entry, request->argument_count = call->count, request->made = 0;
  request->bytes = (char *)end - (char *)request;
}

static Handle *find_live(Word address) {
  bool is_handle = address - ((Word)shared + HANDLES_AT) < HANDLES_BYTES && address % sizeof(Handle) == 0;
  return is_handle && ((Handle *)address)->references > 0 ? (Handle *)address : NULL;
}

/* 0 for null, and 1 for anything else that is no object. */
static Word kin_at(const char *place) {
  Word address;
  memcpy(&address, place, sizeof address);
  Handle *handle = find_live(address);
  return handle ? handle->kin : address != 0;
}

static void describe(Call *call) {
  Word *end = call->wanted.key, hash = 0;
  *end++ = call->entry;
  for (int i = 0; i < call->count; i++) {
    Word argument = call->arguments[i], bytes = pointed_bytes(call, i);
    const char *pointed = (char *)argument;
    int role = call->parameters[i].role;
    if (bytes > (role == SIZES ? 8 * MOST_SIZES : HINT_BYTES)) return;
    if (role == WORD) *end++ = argument;
    else if (role == HALF) *end++ = (uint32_t)argument;
    else if (role == OBJECT || role == RETAINS || role == RELEASES) {
      Handle *handle = find_live(argument);
      if (!handle) return;
      *end++ = role == OBJECT ? handle->serial : handle->kin;
      if (role != OBJECT) call->counted = handle, call->count_change = role == RETAINS ? 1 : -1;
    } else if (role == LIST && bytes) {
      Word kin = *end++ = kin_at(pointed);
      for (Word at = 0; at < bytes; at += 8)
        if (kin < 2 || kin_at(pointed + at) != kin) return;
    } else {
      *end++ = (argument != 0) + (role == VALUE && bytes == 8 ? kin_at(pointed) : 0);
      if (role == SIZES && bytes) end = mempcpy(end, pointed, bytes);
      if (role == MAKES) call->makes = (Handle **)argument;
    }
  }
  for (Word *word = call->wanted.key; word < end; word++) hash = (hash ^ hash >> 32 ^ *word) * 0x9e3779b97f4a7c15;
  call->first_way = (hash >> 32) % PERMITS;
  call->wanted.bytes = (char *)end - (char *)call->wanted.key;
}

static Permit *find_permit(const Call *call) {
  for (Permit *permit = &permits[call->first_way]; permit < &permits[call->first_way + WAYS]; permit++)
    if (permit->bytes == call->wanted.bytes && !memcmp(permit->key, call->wanted.key, permit->bytes)) return permit;
  return NULL;
}

static void keep_permit(Call *call, uint32_t kin) {
  static uint32_t turn;
  call->wanted.kin = kin;
  pthread_mutex_lock(&posting);
  if (!find_permit(call)) permits[call->first_way + turn++ % WAYS] = call->wanted;
  pthread_mutex_unlock(&posting);
}

/* Says whether there was room. Our own copies of the counts spare a wait for memory that glasscl has just read. */
static bool append(const Call *call, uint32_t kin) {
  static uint32_t posted, taken, next_spare;
  uint32_t left = POST_BYTES - posted % POST_BYTES, start = posted + (left < sizeof(Request) ? left : 0);
  uint32_t end = start + sizeof(Request);
  if (end - taken > POST_BYTES && end - (taken = shared->taken) > POST_BYTES) return false;
  Request *request = (Request *)&shared->posts[start % POST_BYTES];
  pack(call, request);
  if (call->makes) {
    if (!(request->made = atomic_exchange(&shared->spares[next_spare % SPARES], 0))) return false;
    next_spare++;
    request->time = now();
    Handle *made = *call->makes = (Handle *)((char *)shared + request->made);
    made->kin = kin, made->references = 1;
  }
  if (call->counted) call->counted->references += call->count_change;
  atomic_store_explicit(&shared->posted, posted = start + request->bytes, memory_order_release);
  return true;
}

enum { POSTED, NO_PERMIT, NO_ROOM };

static int post(Call *call) {
  pthread_mutex_lock(&posting);
  describe(call);
  Permit *permit = call->wanted.bytes ? find_permit(call) : NULL;
  int outcome = !permit ? NO_PERMIT : append(call, permit->kin) ? POSTED : NO_ROOM;
  pthread_mutex_unlock(&posting);
  if (outcome == POSTED) ring(&shared->asked);
  return outcome;
}
