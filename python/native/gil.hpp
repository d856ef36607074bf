#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <array>

/// This file has every place where a thread may have to wait for the GIL.
namespace ocblas::python {

namespace nb = nanobind;

/// At exit, Python before 3.14 ends a daemon thread that wants the GIL by unwinding its stack,
/// which aborts the process in C++. This parks such a thread instead, as later versions do. `step`
/// must throw nothing itself.
template <class Step>
auto parking_at_exit(const Step& step) noexcept {
  try {
    return step();
  } catch (...) {
    for (;;) pause();
  }
}

/// Other threads run Python while one of these lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    parking_at_exit([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

class WithGil {
 public:
  WithGil() : state_(parking_at_exit(PyGILState_Ensure)) {}
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

template <class Step>
auto without_gil(const Step& step) {
  const WithoutGil released;
  return step();
}

/// Takes a new reference, or throws the error that stands for a null one.
inline nb::object owned(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Returns an interned string that is never freed.
inline nb::handle interned(const char* text) {
  return owned(PyUnicode_InternFromString(text)).release();
}

inline nb::object attribute(nb::handle object, nb::handle name) {
  return owned(parking_at_exit([&] { return PyObject_GetAttr(object.ptr(), name.ptr()); }));
}

template <class... Handles>
nb::object call(nb::handle function, const Handles&... arguments) {
  const std::array<PyObject*, sizeof...(Handles)> all{arguments.ptr()...};
  return owned(parking_at_exit(
      [&] { return PyObject_Vectorcall(function.ptr(), all.data(), all.size(), nullptr); }));
}

/// The last of the arguments go by the names in the tuple `keywords`.
template <class... Handles>
nb::object call_method_with(const nb::tuple& keywords, nb::handle object, nb::handle name,
                            const Handles&... arguments) {
  const std::array<PyObject*, 1 + sizeof...(Handles)> all{object.ptr(), arguments.ptr()...};
  const size_t positional = all.size() - keywords.size();
  return owned(parking_at_exit([&] {
    return PyObject_VectorcallMethod(name.ptr(), all.data(), positional, keywords.ptr());
  }));
}

template <class... Handles>
nb::object call_method(nb::handle object, nb::handle name, const Handles&... arguments) {
  const std::array<PyObject*, 1 + sizeof...(Handles)> all{object.ptr(), arguments.ptr()...};
  return owned(parking_at_exit(
      [&] { return PyObject_VectorcallMethod(name.ptr(), all.data(), all.size(), nullptr); }));
}

/// Returns an attribute of one of the package's modules, and never frees it.
inline nb::handle from_package(const char* module, const char* name) {
  const nb::object imported = owned(parking_at_exit([&] { return PyImport_ImportModule(module); }));
  return attribute(imported, nb::str(name)).release();
}

}  // namespace ocblas::python
