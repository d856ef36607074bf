// ocblas-dump prints the kernels that ocblas generates. It needs no GPU, driver or toolkit.

#include <CLI/CLI.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "graph/operations.hpp"
#include "metadata.hpp"
#include "ocblas/ocblas.h"
#include "ptxgen/print/printer.hpp"
#include "ptxgen/text.hpp"
#include "selection.hpp"
#include "templates/source/printer.hpp"

namespace ocblas::dump {
namespace {

constexpr int kFailure = 2;

struct Options {
  Selection selection;
  bool list = false;
  bool json = false;
  bool stages = false;
  std::optional<std::string> out;
};

void declare_options(CLI::App& app, Options& options) {
  Selection& selection = options.selection;
  CLI::Option* op = app.add_option("--op", selection.op, "The operation; see --list");
  CLI::Option* all = app.add_flag("--all", selection.all, "Every kernel, a file each under --out");
  CLI::Option* list = app.add_flag("--list", options.list, "The operations, one a line");
  ExpressionFlags& expression = selection.expression;
  // Bound straight to an optional, an empty text would count as no text.
  CLI::Option* text = app.add_option_function<std::string>(
      "--expr", [&](const std::string& given) { expression.text = given; },
      "An expression, as 'y = gelu(x + b)'");
  CLI::Option* file = app.add_option("--expr-file", expression.file, "A file that holds one");
  app.add_option("--scalar", expression.scalars, "A name of the expression to pass by value")
      ->type_name("NAME");
  app.add_option("--array", expression.arrays, "A name that is an array of a type of its own")
      ->type_name("NAME=TYPE");
  app.add_option(
         "--shape", expression.shapes,
         "For a reduction, @ or --stages: the inputs' shape (default 1024x1024), or one array's")
      ->type_name("[NAME=]SHAPE");
  app.add_option("--column-major", expression.column_major,
                 "For those too: a matrix that is stored by columns")
      ->type_name("NAME");
  app.add_flag("--tf32", selection.tf32, "Let @ round f32 factors to TF32");
  app.add_flag("--fma", selection.fma, "Keep @ of f32 off the tensor cores")->excludes("--tf32");
  CLI::Option* lang =
      app.add_option("--lang", selection.lang, "ptx, cuda, hip, opencl, wgsl or metal")
          ->capture_default_str();
  app.add_option("--dtype", selection.dtype, "The element type (default for one kernel: f32)");
  app.add_option("--to", selection.to, "The type that --op cast gives")->needs(op);
  app.add_option("--sm", selection.sm, "PTX's target, as 90 or sm_90")->capture_default_str();
  CLI::Option* variant = app.add_option(
      "--variant", selection.variant,
      "shifted, for any pointers (default for one kernel), or aligned, for 16-byte ones");
  CLI::Option* stages =
      app.add_flag("--stages", options.stages, "The expression after each stage of the compiler");
  CLI::Option* json = app.add_flag("--json", options.json,
                                   "JSON with the text and all that is needed to launch it");
  CLI::Option* out = app.add_option("--out", options.out, "Write files into this folder");
  stages->excludes(op, all, list, json, out, lang, variant);
  all->needs(out)->excludes(op);
  list->excludes(op, all, out);
  text->excludes(op, all, list, file);
  file->excludes(op, all, list);
  app.set_version_flag("--version", format_text("ocblas-dump {}.{}.{}", OCBLAS_VERSION_MAJOR,
                                                OCBLAS_VERSION_MINOR, OCBLAS_VERSION_PATCH));
}

void write(std::ostream& stream, const std::string& text, const std::string& place) {
  if (!(stream << text << std::flush)) throw std::runtime_error("cannot write to " + place);
}

std::string operations_text() {
  std::string text;
  for (const graph::Operation& operation : graph::all_operations()) {
    text += format_text("{:<20} {}  [{}]\n", operation.name, operation.summary,
                        names_of(operation.dtypes));
  }
  return text;
}

/// Only PTX puts several kernels in one text.
std::string kernels_text(std::span<const Subject> subjects) {
  const Subject& first = subjects.front();
  if (first.dialect != nullptr) return print_kernel(*first.dialect, first.entry, first.graph).text;
  std::vector<ptxgen::Kernel> kernels;
  for (const Subject& subject : subjects) kernels.push_back(subject.kernel());
  return print_ptx(kernels);
}

/// Expressions share their entry names, so their files are told apart by a hash of all that is
/// printed. It is FNV-1a, because std::hash differs from one standard library to another.
std::string file_tag(std::span<const Subject> subjects) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : kernels_json(subjects)) {
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
  }
  return format_text("_{:016x}", hash);
}

std::string file_name(const Subject& subject, std::string_view tag, bool json) {
  if (subject.dialect == nullptr) {
    return format_text("{}{}_sm_{}.{}", subject.entry, tag, subject.sm, json ? "json" : "ptx");
  }
  return format_text("{}{}.{}{}", subject.entry, tag, subject.dialect->extension,
                     json ? ".json" : "");
}

void run(const Options& options) {
  if (options.list) {
    return write(std::cout, options.json ? operations_json() : operations_text(),
                 "standard output");
  }
  const Selection& selection = options.selection;
  if (options.stages) return write(std::cout, stages_of(selection), "standard output");
  if (!selection.op && !selection.all && !selection.expression.is_given()) {
    throw std::invalid_argument(
        "give --expr TEXT, --expr-file FILE, --op NAME, --all or --list; --help explains them");
  }
  const std::vector<Subject> subjects = select_subjects(selection);
  const auto print = options.json ? kernels_json : kernels_text;
  if (!options.out) return write(std::cout, print(subjects), "standard output");
  const std::string tag = selection.expression.is_given() ? file_tag(subjects) : "";
  for (const Subject& subject : subjects) {
    const std::string text = print({&subject, 1});
    // The folder is made only now, so that a refusal leaves none behind.
    std::filesystem::create_directories(*options.out);
    const std::filesystem::path path =
        std::filesystem::path(*options.out) / file_name(subject, tag, options.json);
    std::ofstream file(path, std::ios::binary);
    write(file, text, path.string());
  }
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Prints the GPU kernels that ocblas generates.", "ocblas-dump");
  Options options;
  declare_options(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::cerr << "ocblas-dump: " << error.what() << "\n\n" << app.help();
    return kFailure;
  }
  run(options);
  return 0;
}

}  // namespace
}  // namespace ocblas::dump

int main(int argc, char** argv) {
  try {
    return ocblas::dump::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ocblas-dump: " << error.what() << '\n';
    return ocblas::dump::kFailure;
  }
}
