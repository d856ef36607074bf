#pragma once

#include <cstring>
#include <span>

#include "cublas/core/refusal.hpp"

/// This file reads and writes a descriptor's members by their numbers in Lt's interface.
namespace ocblas::cublas {

struct Attribute {
  int number;
  size_t offset;
  size_t bytes;
};

inline const Attribute& find_attribute(std::span<const Attribute> table, int number) {
  for (const Attribute& attribute : table) {
    if (attribute.number == number) return attribute;
  }
  refuse_value("attribute ", number, " is unknown");
}

inline void check_buffer(const Attribute& attribute, const void* buffer, size_t bytes) {
  if (bytes != attribute.bytes) {
    refuse_value("attribute ", attribute.number, " has ", static_cast<int64_t>(attribute.bytes),
                 " bytes, and the buffer has ", static_cast<int64_t>(bytes));
  }
  if (buffer == nullptr) refuse_value("the buffer is null");
}

inline void set_attribute(std::span<const Attribute> table, void* descriptor, int number,
                          const void* buffer, size_t bytes) {
  const Attribute& attribute = find_attribute(table, number);
  check_buffer(attribute, buffer, bytes);
  std::memcpy(&required(static_cast<char*>(descriptor), "the descriptor") + attribute.offset,
              buffer, bytes);
}

/// A size of 0 asks for the attribute's size.
inline void get_attribute(std::span<const Attribute> table, const void* descriptor, int number,
                          void* buffer, size_t bytes, size_t* written) {
  const char* start = &required(static_cast<const char*>(descriptor), "the descriptor");
  const Attribute& attribute = find_attribute(table, number);
  if (bytes == 0 && written == nullptr) refuse_value("the size is 0, and its result is null");
  // The lists of tiles and stages are empty, and fit any buffer.
  if (bytes != 0 && attribute.bytes != 0) {
    check_buffer(attribute, buffer, bytes);
    std::memcpy(buffer, start + attribute.offset, bytes);
  }
  if (written != nullptr) *written = attribute.bytes;
}

}  // namespace ocblas::cublas

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and members
#define OCBLAS_ATTRIBUTE(number, Type, member) \
  Attribute { number, offsetof(Type, member), sizeof(Type::member) }

/// This is for one element of an array.
#define OCBLAS_ELEMENT(number, Type, member, index)                                              \
  Attribute {                                                                                    \
    number, offsetof(Type, member) + size_t{index} * sizeof(decltype(Type::member)::value_type), \
        sizeof(decltype(Type::member)::value_type)                                               \
  }

#define OCBLAS_ACCESSORS(name, Type, table)                                                        \
  OCBLAS_CUBLAS_EXPORT Status cublasLt##name##SetAttribute(Type* descriptor, int attribute,        \
                                                           const void* buffer, size_t bytes) {     \
    return guarded(__func__, [&] { set_attribute(table, descriptor, attribute, buffer, bytes); }); \
  }                                                                                                \
  OCBLAS_CUBLAS_EXPORT Status cublasLt##name##GetAttribute(                                        \
      const Type* descriptor, int attribute, void* buffer, size_t bytes, size_t* written) {        \
    return guarded(__func__,                                                                       \
                   [&] { get_attribute(table, descriptor, attribute, buffer, bytes, written); });  \
  }
// NOLINTEND(bugprone-macro-parentheses)
