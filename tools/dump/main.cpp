// ocblas-dump: prints the kernels that ocblas generates. It needs no GPU, driver or toolkit.

#include <CLI/CLI.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "metadata.hpp"
#include "ocblas/ocblas.h"
#include "ptxgen/printer.hpp"
#include "ptxgen/text.hpp"
#include "selection.hpp"
#include "templates/elementwise/named.hpp"
#include "templates/operations.hpp"

namespace ocblas::dump {
namespace {

constexpr int kFailure = 2;

struct Options {
  Selection selection;
  bool list = false;
  bool json = false;
  std::optional<std::string> out;
};

void declare_options(CLI::App& app, Options& options) {
  Selection& selection = options.selection;
  CLI::Option* op = app.add_option("--op", selection.op, "The operation; see --list");
  CLI::Option* all = app.add_flag("--all", selection.all, "Every kernel, a file each under --out");
  CLI::Option* list = app.add_flag("--list", options.list, "The operations, one a line");
  app.add_option("--dtype", selection.dtype, "The element type (default for --op: f32)");
  app.add_option("--to", selection.to, "The type that --op cast gives")->needs(op);
  app.add_option("--sm", selection.sm, "The target, as 90 or sm_90")->capture_default_str();
  app.add_option("--variant", selection.variant,
                 "shifted, for any pointers (default for --op), or aligned, for 16-byte ones");
  app.add_flag("--json", options.json, "JSON with the PTX and all that is needed to launch it");
  CLI::Option* out = app.add_option("--out", options.out, "Write files into this folder");
  all->needs(out)->excludes(op);
  list->excludes(op, all, out);
  app.set_version_flag("--version", format_text("ocblas-dump {}.{}.{}", OCBLAS_VERSION_MAJOR,
                                                OCBLAS_VERSION_MINOR, OCBLAS_VERSION_PATCH));
}

void write(std::ostream& stream, const std::string& text, const std::string& place) {
  if (!(stream << text << std::flush)) throw std::runtime_error("cannot write to " + place);
}

std::string operations_text() {
  std::string text;
  for (const templates::Operation& operation : templates::all_operations()) {
    text += format_text("{:<20} {}  [{}]\n", operation.name, operation.summary,
                        names_of(operation.dtypes));
  }
  return text;
}

void run(const Options& options) {
  if (options.list) {
    return write(std::cout, options.json ? operations_json() : operations_text(),
                 "standard output");
  }
  if (!options.selection.op && !options.selection.all) {
    throw std::invalid_argument("give --op NAME, --all or --list; --help explains them");
  }
  const auto specs = select_specs(options.selection);
  if (options.out) std::filesystem::create_directories(*options.out);
  for (const templates::elementwise::NamedSpec& spec : specs) {
    const std::string text = options.json ? kernel_json(spec) : print_ptx(emit(spec));
    if (!options.out) return write(std::cout, text, "standard output");
    const std::filesystem::path path =
        std::filesystem::path(*options.out) /
        format_text("{}_sm_{}.{}", entry_name(spec), spec.sm, options.json ? "json" : "ptx");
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
