import assert from "node:assert/strict";
import { test } from "node:test";
import { compileSync, Pipe } from "../dist/index.js";
import { sequence, testAtEachTier } from "./support/tiers.js";

const sorted = (values) => [...values].sort((a, b) => a - b);

const SINGLE = `typedef struct { int key, square, more; } Packet;
  kernel void produce(write_only pipe Packet p, global int* failures) {
    int i = get_global_id(0);
    Packet packet = {i, i * i};
    if (write_pipe(p, &packet)) atomic_inc(failures);
  }
  kernel void consume(read_only pipe Packet p, global int* out, global int* failures) {
    Packet packet;
    if (read_pipe(p, &packet)) atomic_inc(failures);
    else out[packet.key] += packet.square;
  }
  kernel void count(read_only pipe Packet r, write_only pipe Packet w, global int* out) {
    vstore3((int3)(get_pipe_num_packets(r), get_pipe_num_packets(w), get_pipe_max_packets(w)), 0, out);
  }`;

testAtEachTier("packets pass between launches, round the ring", SINGLE, (program) => {
  const p = new Pipe({ packetBytes: 12, capacity: 1000 });
  const [out, failures, counts] = [new Int32Array(700), new Int32Array(1), new Int32Array(3)];
  for (let round = 0; round < 3; round++) {
    program.kernel("produce").runSync({ global: [700] }, { p, failures });
    program.kernel("count").runSync({ global: [1] }, { r: p, w: p, out: counts });
    assert.deepEqual([...counts], [700, 700, 1000]);
    program.kernel("consume").runSync({ global: [705] }, { p, out, failures });
  }
  assert.deepEqual(
    [...out],
    sequence(700, (i) => 3 * i * i),
  );
  program.kernel("produce").runSync({ global: [1100] }, { p, failures });
  assert.deepEqual([failures[0], p.length], [3 * 5 + 100, 1000]);
});

const FORMS = {
  "": ["3", "0"],
  work_group_: ["3 * get_local_size(0)", "3 * get_local_id(0)"],
  sub_group_: ["3 * get_sub_group_size()", "3 * get_sub_group_local_id()"],
};

for (const [form, [count, first]] of Object.entries(FORMS)) {
  testAtEachTier(
    `${form}reserve_read_pipe and ${form}reserve_write_pipe`,
    `kernel void k(read_only pipe int in, write_only pipe int out, global int* refused) {
      reserve_id_t from = ${form}reserve_read_pipe(in, ${count}), to = ${form}reserve_write_pipe(out, ${count});
      for (int index = 0, packet; index < 3; index++) {
        read_pipe(in, from, ${first} + index, &packet);
        packet += 1000;
        write_pipe(out, to, ${first} + 2 - index, &packet);
      }
      ${form}commit_read_pipe(in, from), ${form}commit_write_pipe(out, to);
      if (!is_valid_reserve_id(${form}reserve_write_pipe(out, 1000))) atomic_inc(refused);
    }`,
    (program) => {
      const [from, out] = sequence(2, () => new Pipe({ packetBytes: 4, capacity: 250 }));
      const refused = new Int32Array(1);
      from.write(new Int32Array(100));
      from.read();
      from.write(Int32Array.from(sequence(240)));
      program.kernel().runSync({ global: [80], local: [20] }, { in: from, out, refused });
      const packets = new Int32Array(out.read());
      assert.deepEqual(
        sorted(packets),
        sequence(240, (i) => 1000 + i),
      );
      assert.deepEqual(
        sequence(80, (i) => packets[3 * i] - packets[3 * i + 2]),
        sequence(80, () => 2),
      );
      assert.deepEqual([refused[0], from.length], [80, 0]);
    },
  );
}

test("a pipe of the wrong kind, or too many packets, is refused", () => {
  const produce = compileSync(SINGLE, { options: "-cl-std=CL2.0" }).kernel("produce");
  const small = new Pipe({ packetBytes: 4, capacity: 2 });
  for (const p of [small, new Int32Array(100)]) {
    assert.throws(
      () => produce.runSync({ global: [1] }, { p, failures: null }),
      /a Pipe whose packets have 12 bytes.*\n.*write_only pipe Packet p/,
    );
  }
  assert.throws(() => small.write(new Int32Array(3)), /room for 2 packets/);
  assert.throws(() => new Pipe({ packetBytes: 4, capacity: 0 }), /capacity must be a whole number/);
});
