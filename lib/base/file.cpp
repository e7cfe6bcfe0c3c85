#include "lib/base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "lib/base/fail.h"

namespace docfold {

File::File(std::string path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) fail_with_errno("cannot open " + path_);
}

File File::standard_input() { return {::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input"}; }

File File::standard_output() { return {::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "standard output"}; }

File File::anonymous(const std::string& folder) {
  std::string path = folder + "/spill-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_with_errno("cannot create a temporary file in " + folder);
  ::unlink(path.c_str());
  return {descriptor, "a temporary file in " + folder};
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail_with_errno("cannot read " + path_);
  return static_cast<std::uint64_t>(status.st_size);
}

std::size_t File::read(Buffer& out, std::size_t count) {
  char* start = out.extend(count);
  std::size_t filled = 0;
  while (filled < count) {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(descriptor_, start + filled, count - filled));
    if (got < 0) fail_with_errno("cannot read " + path_);
    if (got == 0) break;
    filled += static_cast<std::size_t>(got);
  }
  out.truncate(out.size() - count + filled);
  return filled;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t wrote = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (wrote < 0) fail_with_errno("cannot write " + path_);
    bytes.remove_prefix(static_cast<std::size_t>(wrote));
  }
}

void File::sync() {
  if (::fsync(descriptor_) != 0) fail_with_errno("cannot sync " + path_);
}

void File::sync_file_system() {
  if (::syncfs(descriptor_) != 0) fail_with_errno("cannot sync the file system of " + path_);
}

void File::read_at(std::uint64_t offset, char* out, std::size_t count) const {
  const ssize_t got = TEMP_FAILURE_RETRY(::pread(descriptor_, out, count, static_cast<off_t>(offset)));
  if (got < 0) fail_with_errno("cannot read " + path_);
  if (static_cast<std::size_t>(got) < count) fail(ErrorCode::FileStreamFailed, "{} ends too soon", path_);
}

void File::write_at(std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t wrote =
        TEMP_FAILURE_RETRY(::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (wrote < 0) fail_with_errno("cannot write " + path_);
    bytes.remove_prefix(static_cast<std::size_t>(wrote));
    offset += static_cast<std::uint64_t>(wrote);
  }
}

bool File::try_lock(Lock kind) {
  if (::flock(descriptor_, (kind == Lock::Shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail_with_errno("cannot lock " + path_);
  return false;
}

namespace {

struct flock describe_lock(int type, std::uint64_t offset, std::uint64_t count) {
  return {.l_type = static_cast<short>(type),
          .l_whence = SEEK_SET,
          .l_start = static_cast<off_t>(offset),
          .l_len = static_cast<off_t>(count)};
}

}  // namespace

void File::lock_byte(std::uint64_t offset, Lock kind) {
  struct flock lock = describe_lock(kind == Lock::Shared ? F_RDLCK : F_WRLCK, offset, 1);
  while (::fcntl(descriptor_, F_OFD_SETLKW, &lock) != 0) {
    if (errno != EINTR) fail_with_errno("cannot lock " + path_);
  }
}

void File::unlock_byte(std::uint64_t offset) {
  struct flock lock = describe_lock(F_UNLCK, offset, 1);
  ::fcntl(descriptor_, F_OFD_SETLK, &lock);
}

std::optional<std::uint64_t> File::locked_byte(std::uint64_t offset, std::uint64_t count) const {
  struct flock lock = describe_lock(F_WRLCK, offset, count);
  if (::fcntl(descriptor_, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_start;
}

ScratchFolder::ScratchFolder(const std::string& prefix) : path_(prefix + "XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) fail_with_errno("cannot create " + path_);
}

ScratchFolder::~ScratchFolder() {
  if (std::error_code ignored; !path_.empty()) std::filesystem::remove_all(path_, ignored);
}

void ScratchFolder::move_to(const std::string& target, unsigned flags) {
  if (::renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target.c_str(), flags) != 0)
    fail_with_errno("cannot replace " + target);
  File(std::filesystem::path(std::exchange(path_, {})).parent_path(), O_RDONLY).sync();
}

void create_private_folder(const std::string& path) {
  if (path.empty() || ::access(path.c_str(), F_OK) == 0) return;
  const std::string parent = std::filesystem::path(path).parent_path();
  create_private_folder(parent);
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail_with_errno("cannot create " + path);
  // A power cut must not take the folder away from under what is synced in it.
  File(parent.empty() ? "." : parent, O_RDONLY).sync();
}

std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

std::size_t descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) fail_with_errno("cannot read the limit on open files");
  return limit.rlim_cur;
}

void translating_file_errors(FunctionRef<void()> work) {
  try {
    work();
  } catch (const std::filesystem::filesystem_error& error) {
    errno = error.code().value();
    fail_with_errno(error.path1().string());
  }
}

void replace_file(const std::string& path, FunctionRef<void(File&)> write) {
  struct stat old{};
  const bool exists = ::lstat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    File device(path, O_WRONLY | O_TRUNC);
    return write(device);
  }
  if (const std::filesystem::path folder = std::filesystem::path(path).parent_path();
      ::access(folder.empty() ? "." : folder.c_str(), W_OK) != 0)
    fail_with_errno("cannot write " + path);
  // Its name is not that of the file with a suffix, which could be too long.
  static std::atomic<unsigned> partials = 0;
  File partial(std::filesystem::path(path).replace_filename(fmt::format(".partial-{}-{}", ::getpid(), partials++)),
               O_WRONLY | O_CREAT | O_EXCL);
  try {
    write(partial);
    if (exists && ::chmod(partial.path().c_str(), old.st_mode & 0777) != 0) fail_with_errno("cannot write " + path);
    partial.sync();
    if (::rename(partial.path().c_str(), path.c_str()) != 0) fail_with_errno("cannot write " + path);
  } catch (...) {
    ::unlink(partial.path().c_str());
    throw;
  }
}

std::string read_file(File file, std::size_t limit) {
  constexpr std::size_t step = 64 << 10;
  Buffer bytes;
  while (bytes.size() <= limit && file.read(bytes, step) == step) {
  }
  if (bytes.size() > limit) fail(ErrorCode::Overflow, "{} is over the limit of {} MiB", file.path(), limit >> 20);
  return std::string(bytes.view());
}

}  // namespace docfold
