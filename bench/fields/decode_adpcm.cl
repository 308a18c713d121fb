// Decodes packets of adaptive 4-bit audio into 16-bit samples, one packet a work-item.
typedef struct __attribute__((packed)) { short predictor; uchar index; uchar reserved; } PacketHeader;
typedef struct { short sample; char index; } Channel;

constant char index_change[8] = { -1, -1, -1, -1, 2, 4, 6, 8 };

short expand(Channel *ch, uchar code, constant ushort *steps)
{
    int step = steps[ch->index], diff = step >> 3;
    if (code & 4) diff += step;
    if (code & 2) diff += step >> 1;
    if (code & 1) diff += step >> 2;
    short delta = convert_short_sat(diff);
    ch->sample = (code & 8) ? sub_sat(ch->sample, delta) : add_sat(ch->sample, delta);
    ch->index = clamp(ch->index + index_change[code & 7], 0, 88);
    return ch->sample;
}

kernel void decode_adpcm(global const uchar *packets, uint packet_bytes, constant ushort *steps, global short *pcm)
{
    global const uchar *in = packets + get_global_id(0) * packet_bytes, *end = in + packet_bytes;
    global const PacketHeader *header = (global const PacketHeader *)in;
    global short *out = pcm + get_global_id(0) * 2 * (packet_bytes - sizeof(PacketHeader));
    Channel ch = { header->predictor, header->index % 89 };
    for (in += sizeof *header; in != end; ++in) {
        *out++ = expand(&ch, *in & 15, steps);
        *out++ = expand(&ch, *in >> 4, steps);
    }
}
