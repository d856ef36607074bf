/* Runs a Llama MLP block from a graph, and checks it against the host.
 * Usage: mlp [TOKENS [WIDTH HIDDEN]] */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "block.h"

/* This is a bf16 array, with a copy on the host and one on the device. */
struct array {
  size_t bytes;
  uint16_t* host;
  void* device;
};

struct arrays {
  struct array norm, gate, up, down, x, y;
};

static void fail(const char* why) {
  fprintf(stderr, "mlp: %s\n", why);
  exit(1);
}

static void check(ocblas_status_t status) {
  if (status != OCBLAS_STATUS_SUCCESS) fail(ocblas_last_error());
}

static void* allocate(int64_t count, size_t size) {
  void* memory = calloc((size_t)count, size);
  if (memory == NULL) fail("the host is out of memory");
  return memory;
}

/* A bf16 is the upper half of a float. */
union number {
  float real;
  uint32_t bits;
};

static double widened(uint16_t half) { return (union number){.bits = (uint32_t)half << 16}.real; }

/* Returns uniformly distributed values with the given deviation. */
static struct array random_array(ocblas_handle_t handle, int64_t count, double deviation) {
  static uint64_t state = 1;
  struct array array = {(size_t)count * sizeof(uint16_t), allocate(count, sizeof(uint16_t)), NULL};
  for (int64_t i = 0; i < count; ++i) {
    state = state * 6364136223846793005U + 1;
    const double value = ((double)(state >> 40) / (1 << 23) - 1) * sqrt(3) * deviation;
    array.host[i] = (uint16_t)((union number){.real = (float)value}.bits >> 16);
  }
  check(ocblas_malloc(handle, array.bytes, &array.device));
  check(ocblas_memcpy(handle, array.device, array.host, array.bytes));
  return array;
}

static double row_times(const struct array* weights, int64_t row, const double* vector, int64_t n) {
  double sum = 0;
  for (int64_t i = 0; i < n; ++i) sum += widened(weights->host[row * n + i]) * vector[i];
  return sum;
}

/* Returns the distance of one token's result from the host's in f64, relative to the length of
 * that. */
static double error_of(const struct mlp_block* block, const struct arrays* all, int64_t token) {
  const int64_t width = block->width;
  const uint16_t* x = all->x.host + token * width;
  double* n = allocate(width, sizeof(double));
  double* h = allocate(block->hidden, sizeof(double));
  double squares = 0;
  for (int64_t i = 0; i < width; ++i) squares += widened(x[i]) * widened(x[i]);
  for (int64_t i = 0; i < width; ++i)
    n[i] = widened(x[i]) * widened(all->norm.host[i]) / sqrt(squares / (double)width + block->eps);
  for (int64_t i = 0; i < block->hidden; ++i) {
    const double gate = row_times(&all->gate, i, n, width);
    h[i] = gate / (1 + exp(-gate)) * row_times(&all->up, i, n, width);
  }
  double distance = 0;
  double length = 0;
  for (int64_t i = 0; i < width; ++i) {
    const double expected = widened(x[i]) + row_times(&all->down, i, h, block->hidden);
    distance = hypot(distance, widened(all->y.host[token * width + i]) - expected);
    length = hypot(length, expected);
  }
  free(n);
  free(h);
  return distance / length;
}

static int64_t size_from(const char* text) {
  char* end = NULL;
  const long long size = strtoll(text, &end, 10);
  if (*end != '\0' || size < 1 || size > 1 << 20) fail("a size is a number from 1 to 1048576");
  return size;
}

int main(int argc, char** argv) {
  if (argc == 3 || argc > 4) fail("the arguments are [TOKENS [WIDTH HIDDEN]]");
  const int64_t tokens = argc > 1 ? size_from(argv[1]) : 16;
  const int64_t width = argc > 2 ? size_from(argv[2]) : 4096;
  const int64_t hidden = argc > 2 ? size_from(argv[3]) : 14336;

  ocblas_handle_t handle = NULL;
  ocblas_stream_t stream = NULL;
  check(ocblas_create(&handle));
  check(ocblas_stream_create(handle, &stream));
  check(ocblas_set_stream(handle, stream));
  struct arrays all;
  all.norm = random_array(handle, width, 1);
  all.gate = random_array(handle, hidden * width, 1 / sqrt((double)width));
  all.up = random_array(handle, hidden * width, 1 / sqrt((double)width));
  all.down = random_array(handle, width * hidden, 1 / sqrt((double)hidden));
  all.x = random_array(handle, tokens * width, 1);
  all.y = random_array(handle, tokens * width, 0);
  const struct mlp_block block = {width,           hidden,        1e-5,           all.norm.device,
                                  all.gate.device, all.up.device, all.down.device};

  ocblas_expr_t expr = NULL;
  ocblas_graph_t graph = NULL;
  int64_t launches = 0;
  check(mlp_create(&expr));
  check(ocblas_capture_begin(handle));
  check(mlp_run(handle, expr, &block, tokens, all.x.device, all.y.device));
  check(ocblas_capture_end(handle, &graph));
  check(ocblas_graph_launch(handle, graph));
  check(ocblas_memcpy(handle, all.y.host, all.y.device, all.y.bytes));
  check(ocblas_get_counter(handle, OCBLAS_COUNTER_LAUNCHES, &launches));

  /* n, h and y are each rounded to 8 bits. */
  const double error =
      hypot(error_of(&block, &all, 0), error_of(&block, &all, tokens - 1)) / sqrt(2);
  printf("%lld tokens in %lld launches; the first and last are within %.2g of the host's\n",
         (long long)tokens, (long long)launches, error);

  const struct array* const arrays[] = {&all.norm, &all.gate, &all.up, &all.down, &all.x, &all.y};
  for (size_t i = 0; i < sizeof arrays / sizeof(const struct array*); ++i) {
    check(ocblas_free(handle, arrays[i]->device));
    free(arrays[i]->host);
  }
  check(ocblas_graph_destroy(handle, graph));
  check(ocblas_expr_destroy(expr));
  check(ocblas_stream_destroy(handle, stream));
  check(ocblas_destroy(handle));
  if (!(error < 0.01)) fail("that is too far");
  return 0;
}
