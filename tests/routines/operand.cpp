#include "routines/operand.hpp"

#include <cstring>

namespace ocblas::test {
namespace {

constexpr int64_t kGuard = 64;

int64_t round_up(int64_t number, int64_t step) { return (number + step - 1) / step * step; }

template <class T>
T load_as(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_as(uint8_t* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

void store_part(Format format, uint8_t* to, double value) {
  if (format.dtype == OCBLAS_F64) return store_as(to, value);
  if (format.dtype == OCBLAS_F32) return store_as(to, static_cast<float>(value));
  if (format.dtype == OCBLAS_I32) return store_as(to, static_cast<int32_t>(value));
  if (format.dtype == OCBLAS_I64) return store_as(to, static_cast<int64_t>(value));
  if (!format.is_float()) return store_as(to, static_cast<uint8_t>(static_cast<int>(value)));
  if (format.bytes == 1) return store_as(to, static_cast<uint8_t>(format.encode_double(value)));
  store_as(to, static_cast<uint16_t>(format.encode_double(value)));
}

double load_part(Format format, const uint8_t* from) {
  if (format.dtype == OCBLAS_F64) return load_as<double>(from);
  if (format.dtype == OCBLAS_F32) return load_as<float>(from);
  if (format.dtype == OCBLAS_I32) return load_as<int32_t>(from);
  if (format.dtype == OCBLAS_I64) return static_cast<double>(load_as<int64_t>(from));
  if (format.dtype == OCBLAS_I8) return load_as<int8_t>(from);
  if (format.dtype == OCBLAS_U8) return *from;
  return format.decode(format.bytes == 1 ? *from : load_as<uint16_t>(from));
}

Bytes signalling_nans(Type type, int64_t count) {
  const Format part = type.part.is_float() ? type.part : kF32;
  const uint64_t nan = part.infinity() + (uint64_t{1} << (part.fraction_bits - 2));
  Bytes bytes(static_cast<size_t>(count * type.bytes()));
  const auto width = static_cast<size_t>(part.bytes);
  for (size_t i = 0; i < bytes.size(); i += width) std::memcpy(&bytes[i], &nan, width);
  return bytes;
}

std::vector<int64_t> starts_of(Placement placement, int64_t stride, int64_t batch, bool is_list) {
  std::vector<int64_t> starts(static_cast<size_t>(batch));
  for (size_t i = 0; i < starts.size(); ++i) {
    // A list runs backwards, so that a kernel cannot take it for a strided batch.
    starts[i] = kGuard + stride * static_cast<int64_t>(is_list ? starts.size() - 1 - i : i);
    if (placement == Placement::odd) starts[i] += 1;
    if (placement == Placement::shifted) starts[i] += std::array{0, 5, 11}[is_list ? i % 3 : 1];
  }
  return starts;
}

}  // namespace

Type Type::of(char letter) {
  return {letter == 's' || letter == 'c' ? kF32 : kF64, letter == 'c' || letter == 'z'};
}

ocblas_dtype_t Type::dtype() const {
  if (!is_complex) return part.dtype;
  return part.bytes == 4 ? OCBLAS_CF32 : OCBLAS_CF64;
}

void Type::store(uint8_t* to, Complex value) const {
  store_part(part, to, value.real());
  if (is_complex) store_part(part, to + part.bytes, value.imag());
}

Complex Type::load(const uint8_t* from) const {
  return {load_part(part, from), is_complex ? load_part(part, from + part.bytes) : 0};
}

Complex Type::rounded(Complex value) const {
  std::array<uint8_t, sizeof(Complex)> stored{};
  store(stored.data(), value);
  return load(stored.data());
}

ocblas_handle_t shared_handle() {
  static ocblas_handle_t handle = nullptr;
  if (handle == nullptr) require(ocblas_create(&handle));
  return handle;
}

void require(ocblas_status_t status) {
  if (status != OCBLAS_STATUS_SUCCESS) throw std::runtime_error(ocblas_last_error());
}

DeviceBytes::DeviceBytes(int64_t size)
    : memory_(nullptr, [](void* memory) { ocblas_free(shared_handle(), memory); }) {
  void* memory = nullptr;
  require(ocblas_malloc(shared_handle(), static_cast<size_t>(size), &memory));
  memory_.reset(memory);
}

DeviceBytes::DeviceBytes(const void* contents, int64_t size) : DeviceBytes(size) {
  require(ocblas_memcpy(shared_handle(), data(), contents, static_cast<size_t>(size)));
}

void upload(void* to, const Bytes& bytes) {
  require(ocblas_memcpy(shared_handle(), to, bytes.data(), bytes.size()));
}

Bytes download(const void* from, int64_t size) {
  Bytes bytes(static_cast<size_t>(size));
  require(ocblas_memcpy(shared_handle(), bytes.data(), from, bytes.size()));
  return bytes;
}

int64_t leading_dimension(const Layout& layout, Type type, Placement placement) {
  const int64_t least = layout.least_leading_dimension();
  if (placement == Placement::tight) return least;
  return placement == Placement::odd ? (least + 1) | 1 : round_up(least + 1, 16 / type.bytes());
}

Operand::Operand(const Layout& layout, Type type, Placement placement, int64_t batch, bool is_list)
    : layout_(layout),
      type_(type),
      stride_(placement == Placement::tight ? layout.reach() : round_up(layout.reach() + 16, 8)),
      starts_(starts_of(placement, stride_, batch, is_list)),
      image_(signalling_nans(type, std::max(starts_.front(), starts_.back()) + layout.reach() +
                                       (placement == Placement::tight ? 0 : kGuard))),
      memory_(image_.data(), std::ssize(image_)),
      given_(starts_.size(), Matrix(layout.rows, layout.columns)) {
  if (!is_list) return;
  std::vector<uint8_t*> entries(starts_.size());
  for (size_t i = 0; i < entries.size(); ++i)
    entries[i] = memory_.data() + starts_[i] * type.bytes();
  list_ = std::make_unique<DeviceBytes>(entries.data(), batch * int64_t{sizeof(void*)});
}

uint8_t* Operand::argument() const {
  return list_ ? list_->data() : memory_.data() + starts_.front() * type_.bytes();
}

void Operand::assign(Matrices matrices) {
  for (size_t entry = 0; entry < starts_.size(); ++entry) {
    Matrix& matrix = matrices.at(entry);
    for (int64_t j = 0; j < layout_.columns; ++j) {
      if (layout_.structure == Layout::Structure::hermitian) matrix(j, j).imag(NAN);
      for (int64_t i = layout_.first_row(j), end = layout_.end_row(j); i < end; ++i) {
        uint8_t* element = image_.data() + offset(entry, i, j);
        type_.store(element, matrix(i, j));
        given_[entry](i, j) = type_.load(element);
      }
    }
  }
  restore();
}

Matrix Operand::whole(size_t entry) const {
  Matrix matrix = given_[entry];
  const bool is_hermitian = layout_.structure == Layout::Structure::hermitian;
  const bool is_mirrored = is_hermitian || layout_.structure == Layout::Structure::symmetric;
  for (int64_t j = 0; j < layout_.columns; ++j) {
    if (layout_.has_unit_diagonal) matrix(j, j) = 1;
    if (is_hermitian) matrix(j, j).imag(0);
    if (!is_mirrored) continue;
    for (int64_t i = layout_.first_row(j), end = layout_.end_row(j); i < end; ++i)
      matrix(j, i) = is_hermitian ? conj(matrix(i, j)) : matrix(i, j);
  }
  return matrix;
}

Matrices Operand::read() const {
  Bytes now = bytes();
  Matrices matrices(starts_.size(), Matrix(layout_.rows, layout_.columns));
  for (size_t entry = 0; entry < starts_.size(); ++entry) {
    for (int64_t j = 0; j < layout_.columns; ++j) {
      for (int64_t i = layout_.first_row(j), end = layout_.end_row(j); i < end; ++i) {
        const int64_t at = offset(entry, i, j);
        matrices[entry](i, j) = type_.load(now.data() + at);
        std::memcpy(now.data() + at, image_.data() + at, static_cast<size_t>(type_.bytes()));
      }
    }
  }
  if (now != image_) {
    const int64_t at = std::mismatch(now.begin(), now.end(), image_.begin()).first - now.begin();
    ADD_FAILURE() << "element " << at / type_.bytes() - starts_.front()
                  << " from the first entry's start is not referenced, but was written";
  }
  return matrices;
}

Matrix Operand::referenced(const Matrix& matrix) const {
  Matrix part(layout_.rows, layout_.columns);
  for (int64_t j = 0; j < layout_.columns; ++j) {
    for (int64_t i = layout_.first_row(j), end = layout_.end_row(j); i < end; ++i)
      part(i, j) = matrix(i, j);
  }
  return part;
}

}  // namespace ocblas::test
