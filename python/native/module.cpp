// This file declares ocblas._core. Its types are in _core.pyi.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "context.hpp"
#include "graph.hpp"
#include "program.hpp"
#include "view.hpp"

namespace ocblas::python {
namespace {

using Numbers = std::vector<int64_t>;

/// While `fuse` traces a function on this thread, calls are left to Python.
constinit thread_local bool is_tracing = false;

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object made = call(from_package("ocblas._errors", "from_library"),
                                 nb::int_(int{error.status()}), nb::bytes(error.what()));
    PyErr_SetObject(made.type().ptr(), made.ptr());
  }
}

void bind_tables(nb::module_& m) {
  m.def("version", ocblas_version);
  m.def("dtypes", [] {
    nb::list rows;
    for (int dtype = 0; const char* name = ocblas_dtype_name(static_cast<ocblas_dtype_t>(dtype));
         ++dtype)
      rows.append(
          nb::make_tuple(name, long_name(ocblas_dtype_to_dlpack(dtype)), element_bits(dtype)));
    return rows;
  });
}

void bind_context(nb::module_& m) {
  m.def("options", [] {
    const Options now = options();
    return nb::make_tuple(now.math_mode, now.pointer_checks, now.dependent_launch);
  });
  m.def("set_options", [](uint8_t math_mode, bool pointer_checks, bool dependent_launch) {
    set_options({math_mode, pointer_checks, dependent_launch});
  });
  m.def("takes_host_memory", takes_host_memory);
  m.def("synchronize", [] {
    check_not_recording("wait");
    without_gil(synchronize_devices);
  });
  m.def("empty_cache", [] {
    check_not_recording("free memory");
    without_gil([] { trim_blocks(0); });
  });
  m.def("set_tracing", [](bool value) { is_tracing = value; });
}

/// Makes a consumer's stream wait for the home stream, unless it is being captured.
void order_before(const View& view, uintptr_t consumer) {
  const WithoutGil released;
  const auto stream = std::bit_cast<ocblas_stream_t>(consumer);
  ocblas_handle_t handle = handle_on(view.block->device, stream);
  if (!is_capturing(handle)) check(ocblas_stream_wait(handle, stream, kHomeStream));
}

/// `array` must not be a number.
View empty_like(const char* name, nb::handle array) {
  Operand like{name, nb::borrow(array), framework_of(name, array)};
  like.framework->read(like);
  const std::span shape(like.tensor.shape, static_cast<size_t>(like.tensor.rank));
  return View::empty(like.device.device_id, layout_of(like.tensor.dtype, shape));
}

nb::object reshaped(const View& view, const Numbers& shape) {
  try {
    return nb::cast(View{view.block, Tensor(view.tensor).reshape(shape).get()});
  } catch (const Error&) {
    return nb::none();
  }
}

void bind_view(nb::module_& m) {
  nb::class_<View>(m, "View")
      .def_static("empty",
                  [](int device, int32_t dtype, const Numbers& shape) {
                    return View::empty(device, layout_of(dtype, shape));
                  })
      .def_static("empty_like", empty_like)
      .def_prop_ro("address", [](const View& v) { return std::bit_cast<uintptr_t>(v.tensor.data); })
      .def_prop_ro("device", [](const View& v) { return v.block->device; })
      .def_prop_ro("dtype", [](const View& v) { return v.tensor.dtype; })
      .def_prop_ro("shape", [](const View& v) { return to_tuple(v.tensor.shape, v.tensor.rank); })
      .def_prop_ro("strides",
                   [](const View& v) { return to_tuple(v.tensor.strides, v.tensor.rank); })
      .def("restrided", [](const View& v, int64_t offset, const Numbers& shape,
                           const Numbers& strides) { return v.restrided(offset, shape, strides); })
      .def("retyped",
           [](View v, int32_t dtype) {
             v.tensor.dtype = dtype;
             return v;
           })
      .def("reshaped", reshaped)
      .def("upload",
           [](const View& v, uintptr_t from) { v.upload(std::bit_cast<const void*>(from)); })
      .def("download",
           [](const View& v, uintptr_t to) {
             check_not_recording("read an array");
             v.download(std::bit_cast<void*>(to));
           })
      .def("order_before", order_before)
      .def("mark_exported", [](const View& v) { v.block->was_exported = true; })
      .def("to_dlpack", [](const View& v, bool is_versioned, bool is_on_host) {
        return v.to_dlpack(is_versioned, is_on_host ? kDLCPU : kDLCUDA);
      });
}

/// Infers from a (dtype, shape) tuple for each array, and returns such a tuple for each result.
nb::list infer_from_shapes(Program& program, const nb::dict& values) {
  std::vector<ocblas_tensor_t> tensors;
  tensors.reserve(values.size());
  std::vector<ocblas_arg_t> args;
  for (const auto& [key, value] : values) {
    const char* name = program.variable(key).name;
    if (!nb::isinstance<nb::tuple>(value)) {
      args.push_back(scalar_arg(name, value));
      continue;
    }
    tensors.push_back(layout_of(nb::cast<int32_t>(value[0]), nb::cast<Numbers>(value[1])));
    args.push_back(OCBLAS_TENSOR(name, &tensors.back()));
  }
  nb::list results;
  const auto layouts = program.infer(args);
  for (const Layout& each : *layouts) results.append(nb::make_tuple(each.tensor.dtype, each.shape));
  return results;
}

nb::tuple explain(Program& program, const nb::dict& values) {
  const Explanation explanation = program.explain(values);
  nb::list launches;
  for (const Launch& each : explanation.launches)
    launches.append(
        nb::make_tuple(each.kernel, each.summary, each.blocks, each.block_threads, each.text));
  return nb::make_tuple(launches, explanation.scratch_bytes);
}

void bind_program(nb::module_& m) {
  nb::class_<Program>(m, "Program")
      .def(nb::init<const std::string&, const std::optional<std::string>&, const std::string&>(),
           nb::arg("source"), nb::arg("cuda_functions").none(), nb::arg("bare_name"))
      .def("variables",
           [](const Program& program) {
             nb::list rows;
             for (const ocblas_variable_t& each : program.variables())
               rows.append(nb::make_tuple(each.name, each.is_input != 0, each.assignments));
             return rows;
           })
      .def_prop_ro("has_views", &Program::has_views)
      .def("set_results", &Program::set_results)
      .def("set_checks", &Program::set_checks)
      .def("run",
           [](Program& program, const nb::dict& values) {
             return is_tracing ? nb::borrow(Py_NotImplemented) : program.run(values);
           })
      .def("infer", infer_from_shapes)
      .def("explain", explain);
  nb::class_<Graph>(m, "Graph")
      .def(nb::init())
      .def("begin", &Graph::begin)
      .def("end", &Graph::end)
      .def("launch", &Graph::launch);
}

}  // namespace

}  // namespace ocblas::python

NB_MODULE(_core, m) {  // NOLINT(performance-unnecessary-value-param): the macro declares it
  using namespace ocblas::python;
  // A daemon thread or a framework may rightly hold an Array at exit.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_tables(m);
  bind_context(m);
  bind_view(m);
  bind_program(m);
}
