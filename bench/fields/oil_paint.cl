// Replaces each packed pixel with the mean colour of the commonest brightness level in a disc around it.
#define LEVELS 20

__kernel void oil_paint(__global unsigned int* pixels, __global unsigned int* painted, int radius)
{
    int width = get_global_size(0);
    int height = get_global_size(1);
    int x = get_global_id(0);
    int y = get_global_id(1);
    int count[LEVELS] = {0}, red[LEVELS] = {0}, green[LEVELS] = {0}, blue[LEVELS] = {0};

    for (int row = y - radius; row <= y + radius; row++) {
        for (int col = x - radius; col <= x + radius; col++) {
            if (row < 0 || row >= height || col < 0 || col >= width) continue;
            if ((row - y) * (row - y) + (col - x) * (col - x) > radius * radius) continue;
            unsigned int p = pixels[row * width + col];
            int r = (p >> 16) & 0xFF, g = (p >> 8) & 0xFF, b = p & 0xFF;
            int level = (r + g + b) / 3 * LEVELS / 256;
            count[level]++;
            red[level] += r;
            green[level] += g;
            blue[level] += b;
        }
    }
    int top = 0;
    for (int i = 1; i < LEVELS; i++)
        if (count[i] > count[top]) top = i;
    painted[y * width + x] = 0xFF000000 | (red[top] / count[top]) << 16 | (green[top] / count[top]) << 8 | blue[top] / count[top];
}
