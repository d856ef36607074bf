/* The probe opens this library by its bare name. */
__attribute__((visibility("default"))) int neighbour(void) { return 1; }
