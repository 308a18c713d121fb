// Fills the missing lines of a video field along the best edge direction, limited by how much the pixel moves.
#define SCORE(j) (abs_diff(up[(j) - 1], down[-(j) - 1]) + abs_diff(up[j], down[-(j)]) + abs_diff(up[(j) + 1], down[1 - (j)]))

__kernel void deinterlace_field(__global uchar *dst, __global const uchar *prev, __global const uchar *cur,
                                __global const uchar *next, int width, int height, int pitch, int parity)
{
    int2 pos = (int2)(get_global_id(0), get_global_id(1));
    int at = pos.y * pitch + pos.x;
    if (pos.y % 2 != parity || pos.y == 0 || pos.y == height - 1) {
        dst[at] = cur[at];
        return;
    }
    __global const uchar *up = cur + at - pitch, *down = cur + at + pitch;
    int guess = hadd(up[0], down[0]);
    if (pos.x >= 3 && pos.x < width - 3) {
        int best = SCORE(0) - 1;
        for (int side = -1; side <= 1; side += 2) {
            for (int j = side; abs(j) <= 2; j += side) {
                int score = SCORE(j);
                if (score >= best)
                    break;
                best = score;
                guess = (up[j] + down[-j]) >> 1;
            }
        }
    }
    int still = (prev[at] + next[at]) >> 1;
    int before = (abs(prev[at - pitch] - *up) + abs(prev[at + pitch] - *down)) >> 1;
    int after = (abs(next[at - pitch] - *up) + abs(next[at + pitch] - *down)) >> 1;
    int motion = max(abs_diff(prev[at], next[at]) >> 1, max(before, after));
    dst[at] = clamp(guess, still - motion, still + motion);
}
