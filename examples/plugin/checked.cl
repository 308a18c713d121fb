// The plug-in checked.js lowers this.
__attribute__((overloadable)) int checked_divide(int dividend, int divisor);

kernel void share(global int* shares, int total) {
  local int asked;
  int people = get_global_id(0);
  atomic_xchg(&asked, people);
  shares[people] = checked_divide(total, people);
  printf("%d each for %s\n", shares[people], people ? "some" : "a group that is so small that it has nobody in it");
}
