// The IR's registers are declared once, in an asm statement, and the instructions that use them
// follow in others. Only parameters, conditions and calls pass through C++ variables. Branches are
// C++ too, because the compiler must see them to keep a call's work on the right side.

#include "ptxgen/print/cuda_printer.hpp"

#include "ptxgen/print/ptx_writer.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen {
namespace {

/// Returns the type in which an asm statement passes a value of this type.
Type passed_type(Type type) { return type == Type::pred ? Type::s32 : type; }

std::string_view constraint_of(Type type) {
  if (kFloats.has(type)) return type == Type::f32 ? "f" : "d";
  return bits_of(type) == 64 ? "l" : "r";
}

/// Returns the PTX as string literals, one for each line.
std::string literals(std::string_view ptx) {
  std::string text = "\"";
  for (const char c : ptx) {
    text.append(c == '\n' ? "\\n\"\n\"" : c == '%' ? "%%" : std::string_view(&c, 1));
  }
  return text + "\"";
}

class CudaPrinter {
 public:
  explicit CudaPrinter(const Kernel& kernel) : kernel_(kernel), writer_(kernel, "ocblas_") {}

  std::string body() && {
    writer_.declarations();
    for (const Instruction& instruction : kernel_.body) statement(instruction);
    flush();
    return std::move(text_);
  }

 private:
  // The asm statement has a dummy operand, because without one %% would not be read as %.
  void flush() {
    const std::string ptx = writer_.take();
    if (!ptx.empty())
      text_ += format_text("asm volatile(\n{} :: \"n\"(0) : \"memory\");\n", literals(ptx));
  }

  void put(std::string_view line) {
    flush();
    text_.append(line).push_back('\n');
  }

  std::string name_of_register(const Operand& x) {
    flush();
    writer_.operand(x);
    return writer_.take();
  }

  /// Gives a C++ expression of the register's value.
  std::string read(const Operand& x) {
    const std::string source = name_of_register(x);
    const std::string variable = format_text("ocblas_value{}", variables_++);
    const std::string move =
        x.type == Type::pred ? "selp.b32 %0, 1, 0," : format_text("mov.b{} %0,", bits_of(x.type));
    text_ += format_text("{} {};\nasm volatile(\"{} {};\" : \"={}\"({}));\n",
                         cuda_name_of(passed_type(x.type)), variable, move, source,
                         constraint_of(x.type), variable);
    return x.type == Type::pred ? variable + " != 0" : variable;
  }

  void write(const Operand& x, const std::string& expression) {
    const std::string target = name_of_register(x);
    const std::string move = x.type == Type::pred
                                 ? format_text("setp.ne.b32 {}, %0, 0", target)
                                 : format_text("mov.b{} {}, %0", bits_of(x.type), target);
    text_ += format_text("asm volatile(\"{};\" :: \"{}\"(static_cast<{}>({})));\n", move,
                         constraint_of(x.type), cuda_name_of(passed_type(x.type)), expression);
  }

  void call(const Instruction& instruction) {
    std::string arguments;
    for (const Operand& x : instruction.operands) {
      arguments.append(arguments.empty() ? "" : ", ").append(read(x));
    }
    const std::string& function = kernel_.functions[static_cast<size_t>(instruction.offset)];
    write(instruction.results[0], format_text("::{}({})", function, arguments));
  }

  void statement(const Instruction& instruction) {
    switch (instruction.opcode) {
      case Opcode::call: return call(instruction);
      case Opcode::parameter:
        return write(instruction.results[0],
                     "ocblas_" + kernel_.parameters[static_cast<size_t>(instruction.offset)].name);
      case Opcode::if_: return put(format_text("if ({}) {{", read(instruction.operands[0])));
      case Opcode::else_: return put("} else {");
      case Opcode::end_if: return put("}");
      case Opcode::loop: return put("#pragma unroll 1\nfor (;;) {");
      case Opcode::repeat_if:
        return put(format_text("if (!({})) break;\n}}", read(instruction.operands[0])));
      default: return writer_.statement(instruction);
    }
  }

  const Kernel& kernel_;
  PtxWriter writer_;
  std::string text_;
  int variables_ = 0;
};

}  // namespace

std::string_view cuda_name_of(Type type) {
  switch (type) {
    case Type::pred: return "bool";
    case Type::f32: return "float";
    case Type::f64: return "double";
    case Type::s32: return "int";
    case Type::s64: return "long long";
    case Type::u64: return "unsigned long long";
    default: return "unsigned";
  }
}

std::string as_prefix(std::string_view cuda_source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (cuda_source.starts_with(kByteOrderMark)) cuda_source.remove_prefix(kByteOrderMark.size());
  return format_text("#line 1 \"cuda_functions\"\n{}\n\n#line 1 \"ocblas\"\n", cuda_source);
}

std::string print_cuda(const Kernel& kernel) {
  std::string parameters;
  for (const Parameter& parameter : kernel.parameters) {
    parameters += format_text("{}{} ocblas_{}", parameters.empty() ? "" : ", ",
                              cuda_name_of(parameter.type), parameter.name);
  }
  return format_text("{}extern \"C\" __global__ void __launch_bounds__({}) {}({}) {{\n{}}}\n",
                     as_prefix(kernel.cuda_source), kernel.block_threads, kernel.name, parameters,
                     CudaPrinter(kernel).body());
}

}  // namespace ocblas::ptxgen
