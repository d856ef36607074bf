#include <gmock/gmock.h>

#include <fstream>

#include "support/environment.hpp"

// A sanitized library cannot be preloaded into a shell.
#ifndef OCBLAS_IS_SANITIZED

namespace ocblas::test::launcher_test {
namespace {

using testing::HasSubstr;
using testing::Not;

CommandResult run(const std::string& arguments) {
  return run_command(built("bin/ocblas-run") + " " + arguments);
}

std::string probe(const std::string& libraries) {
  return built("bin/drop_in_probe") + " " + libraries;
}

TEST(Launcher, PassesOnArgumentsAndStreams) {
  const CommandResult result =
      run_command("echo in | " + built("bin/ocblas-run") +
                  R"( sh -c 'cat; printf "[%s]" "$@"' sh --report '' 'a  b' '$(x);*')");
  EXPECT_EQ(result.out, "in\n[--report][][a  b][$(x);*]");
  EXPECT_EQ(result.status, 0);
}

TEST(Launcher, EndsAsItsCommandDoes) {
  EXPECT_EQ(run("sh -c 'exit 42'").status, 42);
  const std::string how =
      "python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' ";
  EXPECT_EQ(run_command(how + built("bin/ocblas-run") + " sh -c 'kill -USR1 $$'").out, "-10\n");
}

/// Starts a script under the launcher, waits until it is ready, and then signals the launcher.
CommandResult signal_launcher(const std::string& script, const std::string& signal) {
  const TemporaryFolder folder;
  return run_command("cd '" + folder.path.string() + "'; mkfifo ready; " + built("bin/ocblas-run") +
                     " sh -c '" + script + "' | cat & read -r launcher <ready; kill -" + signal +
                     " $launcher; wait");
}

TEST(Launcher, PassesOnSignals) {
  for (const std::string signal : {"TERM", "HUP", "USR2"}) {
    const std::string script = "trap \"echo got it; kill \\$!; exit\" " + signal +
                               "; sleep 30 >&- & echo $PPID >ready; wait; echo lost";
    EXPECT_EQ(signal_launcher(script, signal).out, "got it\n") << signal;
  }
}

TEST(Launcher, DeliversEachSignalOnce) {
  // Real-time signals are queued, so a second delivery cannot hide in the first.
  const std::string script = R"(
import os, signal, subprocess, sys
first, last = signal.SIGRTMIN, signal.SIGRTMIN + 1
signal.pthread_sigmask(signal.SIG_BLOCK, [first, last])
if len(sys.argv) == 1:
    print(flush=True)
    while signal.sigwait([first, last]) == first:
        print("got it")
    sys.exit()
command = [sys.argv[1], sys.executable, __file__]
launcher = subprocess.Popen(command, start_new_session=True, stdout=subprocess.PIPE, text=True)
launcher.stdout.readline()
os.killpg(launcher.pid, first)
os.kill(launcher.pid, first)
os.kill(launcher.pid, last)
print(launcher.stdout.read(), end="")
)";
  const TemporaryFolder folder;
  std::ofstream(folder.path / "signals.py") << script;
  EXPECT_EQ(run_command("python3 '" + (folder.path / "signals.py").string() + "' " +
                        built("bin/ocblas-run"))
                .out,
            "got it\ngot it\n");
}

TEST(Launcher, LoadsNoCxxRuntimeUntilCublasIsCalled) {
  const std::string maps = run("cat /proc/self/maps").out;
  EXPECT_THAT(maps, HasSubstr("libcublas.so.13"));
  EXPECT_THAT(maps, Not(testing::ContainsRegex("libstdc|libgcc_s")));
}

TEST(Launcher, CountsTheCallsUnderAnotherLauncher) {
  EXPECT_THAT(run("--report " + built("bin/ocblas-run") + " " + probe("libcublas.so.13")).err,
              HasSubstr("ocblas-run: 3 calls, 2 refused"));
}

TEST(Launcher, TakesItsCommandAlongWhenKilled) {
  EXPECT_EQ(signal_launcher("echo $PPID >ready; sleep 2 >&-; echo survived", "KILL").out, "");
}

TEST(Launcher, KeepsWhatIsPreloadedAlready) {
  const CommandResult result =
      run_command("LD_PRELOAD=libm.so.6 " + built("bin/ocblas-run") + " printenv LD_PRELOAD");
  EXPECT_THAT(result.out, testing::StartsWith("libm.so.6:/"));
  EXPECT_THAT(result.out, HasSubstr("libcublasLt.so.12"));
}

TEST(Launcher, ServesThoseWhoOpenCublasByAnyName) {
  const CommandResult result = run(
      probe("libcublas.so.12 /no/such/libcublas.so.13.1.0.3 libcublas.so /x/libcublasLt.so.12"));
  EXPECT_EQ(result.out,
            "libcublas.so.12 120900 30\nlibcublas.so.13 130100 30\nlibcublas.so.13 130100 30\n"
            "libcublasLt.so.12\n");
  // Each of the two libraries says it once.
  const std::string line = "ocblas: cublasXtCreate: this function is not supported\n";
  EXPECT_EQ(result.err, line + line);
  EXPECT_EQ(run(probe("/no/such/libcublas.so.130")).status, 1);
}

TEST(Launcher, LeavesAProgramsOwnSearchPathAlone) {
  EXPECT_EQ(run(probe("libprobe_neighbour.so")).out, "libprobe_neighbour.so\n");
}

TEST(Launcher, ReportsTheCallsOfEveryProcess) {
  const std::string once = probe("libcublas.so.13");
  const CommandResult result = run("--report sh -c \"" + once + "; " + once + "\"");
  EXPECT_THAT(result.err,
              testing::EndsWith(
                  "ocblas-run: 6 calls, 4 refused\n"
                  "         2  cublasGetVersion_v2\n"
                  "Refused:\n"
                  "         4  cublasXtCreate\n"
                  "            CUBLAS_STATUS_NOT_SUPPORTED: this function is not supported\n"));
}

TEST(Launcher, SaysWhenTheDropInWasNeverReached) {
  EXPECT_THAT(run("true").err, HasSubstr("never reached the drop-in"));
  EXPECT_THAT(run("--report true").err, HasSubstr("never reached the drop-in"));
}

TEST(Launcher, NamesWhatIsWrongWithItsArguments) {
  for (const auto& [arguments, status, cause] :
       {std::tuple("", 125, "no command"),
        std::tuple("--reprot true", 125, "'--reprot' is no option"),
        std::tuple("-- --report", 127, "cannot run '--report'"),
        std::tuple("/dev/null", 126, "denied")}) {
    const CommandResult result = run(arguments);
    EXPECT_EQ(result.status, status);
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_THAT(result.err, Not(HasSubstr("never reached")));
  }
}

TEST(Launcher, WorksFromAFolderWithAnyName) {
  const TemporaryFolder folder;
  const std::filesystem::path root = folder.path / "my $LIB: 1";
  const std::filesystem::path build =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  const std::filesystem::path libraries =
      root / std::filesystem::relative(OCBLAS_DROP_IN_FOLDER, build);
  std::filesystem::create_directories(root / "bin");
  std::filesystem::copy(build / "bin/ocblas-run", root / "bin");
  const std::string command = "PROBE_STARTS_CUBLAS=1 '" + (root / "bin/ocblas-run").string() +
                              "' " + probe("libcublas.so.13");
  EXPECT_THAT(run_command(command).err, HasSubstr("cannot read"));

  std::filesystem::create_directories(libraries);
  std::filesystem::copy(OCBLAS_DROP_IN_FOLDER, libraries);
  EXPECT_THAT(run_command(command).err, HasSubstr("libocblas.so.0 must be beside the drop-in"));
  std::filesystem::copy(build / "libocblas.so.0", libraries.parent_path().parent_path());
  EXPECT_EQ(run_command(command).out, "libcublas.so.13 130100 30\n");
}

}  // namespace
}  // namespace ocblas::test::launcher_test

#endif
