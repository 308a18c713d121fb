// A struct argument is copied in a loop, before the kernel's own private variables have been made.
typedef struct { uchar tag[3]; int values[12]; } Record;

kernel void copied_struct(Record given, global int* out, int n) {
  int i = get_global_id(0);
  Record own = given;
  own.values[given.values[n]] = i;
  out[i] = own.values[i] + own.tag[i % 3];
}
