// Encodes bytes as base-64 text, twelve bytes a work-item with shuffles, and the tail byte by byte.
__constant char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

__kernel void encode_base64(__global const uchar *input, ulong length, __global char *output)
{
    size_t from = get_global_id(0) * 12, to = get_global_id(0) * 16;
    if (from + 16 <= length) {
        uchar16 raw = vload16(0, input + from);
        uint4 w = as_uint4(shuffle(raw, (uchar16)(2, 1, 0, 0, 5, 4, 3, 3, 8, 7, 6, 6, 11, 10, 9, 9)));
        char16 six = as_char16((w >> 18 & 0x3f) | (w >> 4 & 0x3f00) | (w << 10 & 0x3f0000) | (w << 24 & 0x3f000000));
        char16 shift = select((char16)('A'), (char16)('a' - 26), six > (char)25);
        shift = select(shift, (char16)('0' - 52), six > (char)51);
        shift = select(shift, (char16)('+' - 62), six == (char)62);
        shift = select(shift, (char16)('/' - 63), six == (char)63);
        vstore16(six + shift, 0, output + to);
        return;
    }
    for (int k = 0; k < 4 && from < length; k++, from += 3) {
        int left = min(length - from, 3UL);
        uint v = input[from] << 16;
        if (left > 1) v |= input[from + 1] << 8;
        if (left > 2) v |= input[from + 2];
        for (int c = 0; c < 4; c++)
            output[to++] = c <= left ? alphabet[(v >> (18 - 6 * c)) & 63] : '=';
    }
}
