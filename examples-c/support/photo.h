/* Turns a photograph into the input that ImageNet networks were trained on. */
#ifndef PHOTO_H
#define PHOTO_H

enum { PHOTO_SIDE = 224 };

/* Reads a binary PPM file of any size, scales it, crops its centre and normalises it, into three
 * planes of PHOTO_SIDE x PHOTO_SIDE values. */
void photo_load(const char *path, float *planes);

#endif
