// Written by cnnviz/ui/generate.py. Change the Python, and run `make types`.

export const DECIMALS = 3;
export const DEEP = 20;
export const FLOAT_DIGITS = 7;
export const FULL = 127;
export const LARGEST_DENOMINATOR = 1000;
export const MANY_CLASSES = 1000;
export const MAX_ARCHIVE_BYTES = 2000000000;
export const MAX_CLASSES = 200;
export const MAX_DESIGN_LAYERS = 80;
export const MAX_DESIGN_SIDE = 256;
export const MAX_FILE_BYTES = 67108864;
export const MAX_FILTERS_A_PAGE = 512;
export const MAX_GIF_FRAMES = 80;
export const MAX_MAPS_A_VIEW = 512;
export const MAX_MAP_SIDE = 1024;
export const MAX_PAGE_WIDTH = 2000;
export const MAX_PICTURES = 150000;
export const MAX_POINTS = 20000;
export const MAX_TITLE_LENGTH = 100;
export const MAX_TYPED = 1000;
export const MAX_WEIGHTS_A_PAGE = 20000;
export const MIN_DESIGN_SIDE = 4;
export const MIN_PAGE_WIDTH = 200;
export const MOST_COMPARED = 6;
export const PAD_UNITS = 1000;
export const PEN_WIDTH = 0.055;
