// ocblas-run starts a command with the drop-in in place of cuBLAS.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <system_error>

#include "cublas/run/child.hpp"
#include "cublas/run/report.hpp"

namespace ocblas::cublas {
namespace {

namespace fs = std::filesystem;

/// `env` and `timeout` also end with this after a failure of their own.
constexpr int kOwnFailure = 125;

constexpr std::string_view kUsage = R"(Usage: ocblas-run [--report] [--] COMMAND [ARGUMENT...]
Runs a program, and all that it starts, on ocblas in place of cuBLAS.

  --report   At the end, list the calls and those that were refused, on standard error
  --version  Print the version
  --help     Print this text
)";

[[noreturn]] void fail(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

/// The launcher closes its standard streams, so its own files must not take their numbers.
void fill_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
  }
}

/// Returns a path by which other processes reach an open file while the launcher lives.
std::string path_of(int file) {
  return fs::canonical("/proc/self").string() + "/fd/" + std::to_string(file);
}

const Record& share_record(bool lists_calls) {
  const int file = memfd_create(Record::kFileName, MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, sizeof(Record)) != 0) fail("cannot make the record of calls");
  void* memory = mmap(nullptr, sizeof(Record), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) fail("cannot map the record of calls");
  auto& record = *static_cast<Record*>(memory);
  record.lists_calls = lists_calls;
  setenv(Record::kVariable, path_of(file).c_str(), 1);
  return record;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

void preload_drop_in() {
  const fs::path folder =
      (fs::canonical("/proc/self/exe").parent_path() / OCBLAS_DROP_IN_FOLDER).lexically_normal();
  const std::array names{"libcublas.so.13", "libcublasLt.so.13", "libcublas.so.12",
                         "libcublasLt.so.12", "libocblas-redirect.so"};
  for (const char* name : names) {
    // The loader would only warn, and leave the program on NVIDIA's library.
    if (access((folder / name).c_str(), R_OK) != 0) fail("cannot read " + (folder / name).string());
  }
  // The loader splits its list at spaces and colons, and expands names after a dollar sign.
  const bool is_plain = folder.native().find_first_of(" :$") == std::string::npos;
  const fs::path prefix =
      is_plain ? folder.string() : path_of(open(folder.c_str(), O_PATH | O_CLOEXEC));

  std::string ours;
  for (const char* name : names) ours = joined(ours, prefix / name);
  // What is already there stays first, as a profiler's hooks must, unless it has a cuBLAS.
  const std::string theirs = variable("LD_PRELOAD");
  const bool has_cublas = theirs.find("libcublas") != std::string::npos;
  setenv("LD_PRELOAD", (has_cublas ? joined(ours, theirs) : joined(theirs, ours)).c_str(), 1);
  // AddressSanitizer would refuse to start after anything, though these files have no allocator.
  setenv("ASAN_OPTIONS", joined("verify_asan_link_order=0", variable("ASAN_OPTIONS")).c_str(), 1);
}

int launch(char** command_line) {
  char** arguments = command_line + 1;
  bool reports = false;
  while (*arguments != nullptr && **arguments == '-') {
    const std::string_view option = *arguments++;
    if (option == "--") break;
    if (option == "--help" || option == "-h") {
      std::cout << kUsage;
      return 0;
    }
    if (option == "--version") {
      std::cout << OCBLAS_VERSION_MAJOR << '.' << OCBLAS_VERSION_MINOR << '.'
                << OCBLAS_VERSION_PATCH << '\n';
      return 0;
    }
    if (option != "--report")
      throw std::invalid_argument("'" + std::string(option) + "' is no option; try --help");
    reports = true;
  }
  if (*arguments == nullptr) throw std::invalid_argument("no command is given; try --help");

  fill_standard_streams();
  preload_drop_in();
  const Record& record = share_record(reports || is_listing_calls());
  const Ending ending = run_child(arguments, command_line);
  if (record.was_reached) {
    pass_outward(record);
    if (reports) print_report(record, std::cerr);
  } else if (ending.has_started) {
    std::cerr << "ocblas-run: the program never reached the drop-in. It made no call to cuBLAS 12 "
                 "or 13, or has cuBLAS linked in statically\n";
  }
  end_like(ending);
}

}  // namespace
}  // namespace ocblas::cublas

int main(int /*count*/, char** arguments) try {
  return ocblas::cublas::launch(arguments);
} catch (const std::exception& error) {
  std::cerr << "ocblas-run: " << error.what() << '\n';
  return ocblas::cublas::kOwnFailure;
}
