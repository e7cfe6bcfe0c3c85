#include "tests/support/faulty_disk.h"

#include <fcntl.h>
#include <rocksdb/file_system.h>

#include <algorithm>

namespace docfold::testing {
namespace {

namespace fs = std::filesystem;
using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;
using Operation = FaultyDisk::Operation;

struct Inode {
  std::string bytes;
  std::size_t synced = 0;
};
using Names = std::map<std::string, std::shared_ptr<Inode>>;

/// What the layer and its files share.
struct Disk {
  /// Runs `action` unless the operation is to fail.
  IOStatus perform(Operation operation, FunctionRef<IOStatus()> action) {
    const std::lock_guard lock(mutex);
    switch (decide ? decide(operation) : FaultyDisk::Fault::None) {
      case FaultyDisk::Fault::InputOutput: return IOStatus::IOError("injected fault");
      case FaultyDisk::Fault::NoSpace: return IOStatus::NoSpace("injected fault");
      default: return action();
    }
  }

  std::string folder;
  std::recursive_mutex mutex = {};
  std::function<FaultyDisk::Fault(Operation)> decide = {};
  Names names = {};
  Names synced_names = {};
};

class WritableFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  WritableFile(std::unique_ptr<FSWritableFile> real, Disk& disk, std::shared_ptr<Inode> inode)
      : FSWritableFileOwnerWrapper(std::move(real)), disk_(disk), inode_(std::move(inode)) {}

  // A write that fails leaves half of itself behind.
  IOStatus Append(const Slice& data, const IOOptions& options, IODebugContext* debug) override {
    const std::lock_guard lock(disk_.mutex);
    const IOStatus status = disk_.perform(Operation::Write, [] { return IOStatus(); });
    const Slice written(data.data(), status.ok() ? data.size() : data.size() / 2);
    inode_->bytes += written.ToStringView();
    const IOStatus real = target()->Append(written, options, debug);
    return status.ok() ? real : status;
  }
  IOStatus Append(const Slice& data, const IOOptions& options, const rocksdb::DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }
  IOStatus Truncate(std::uint64_t size, const IOOptions& options, IODebugContext* debug) override {
    return disk_.perform(Operation::Write, [&] {
      inode_->bytes.resize(size);
      inode_->synced = std::min<std::size_t>(inode_->synced, size);
      return target()->Truncate(size, options, debug);
    });
  }
  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return disk_.perform(Operation::Sync, [&] {
      inode_->synced = inode_->bytes.size();
      return IOStatus();
    });
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override { return Sync(options, debug); }

 private:
  Disk& disk_;
  std::shared_ptr<Inode> inode_;
};

class SequentialFile final : public rocksdb::FSSequentialFileOwnerWrapper {
 public:
  SequentialFile(std::unique_ptr<FSSequentialFile> real, Disk& disk)
      : FSSequentialFileOwnerWrapper(std::move(real)), disk_(disk) {}

  IOStatus Read(std::size_t size, const IOOptions& options, Slice* result, char* scratch,
                IODebugContext* debug) override {
    return disk_.perform(Operation::Read, [&] { return target()->Read(size, options, result, scratch, debug); });
  }

 private:
  Disk& disk_;
};

class RandomAccessFile final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  RandomAccessFile(std::unique_ptr<FSRandomAccessFile> real, Disk& disk)
      : FSRandomAccessFileOwnerWrapper(std::move(real)), disk_(disk) {}

  IOStatus Read(std::uint64_t offset, std::size_t size, const IOOptions& options, Slice* result, char* scratch,
                IODebugContext* debug) const override {
    return disk_.perform(Operation::Read,
                         [&] { return target()->Read(offset, size, options, result, scratch, debug); });
  }

 private:
  Disk& disk_;
};

class Directory final : public rocksdb::FSDirectory {
 public:
  Directory(Disk& disk, std::string path) : disk_(disk), path_(std::move(path)) {}

  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return disk_.perform(Operation::Sync, [&] {
      const auto is_here = [this](const auto& entry) { return fs::path(entry.first).parent_path() == path_; };
      std::erase_if(disk_.synced_names, is_here);
      std::ranges::copy_if(disk_.names, std::inserter(disk_.synced_names, disk_.synced_names.end()), is_here);
      return IOStatus();
    });
  }
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return {}; }

 private:
  Disk& disk_;
  std::string path_;
};

FaultyDisk::Image image_of(Disk& disk, const Names& names, FunctionRef<std::size_t(const Inode&)> length) {
  const std::lock_guard lock(disk.mutex);
  FaultyDisk::Image image;
  for (const auto& [path, inode] : names)
    image[path.substr(disk.folder.size() + 1)] = inode->bytes.substr(0, length(*inode));
  // The store writes this itself and never syncs it. Its newest state is the one that asks most of recovery.
  image["docfold.lock"] = read_file(File(disk.folder + "/docfold.lock", O_RDONLY), 1 << 20);
  return image;
}

}  // namespace

class FaultyDisk::Layer final : public rocksdb::FileSystemWrapper {
 public:
  explicit Layer(std::string folder) : FileSystemWrapper(FileSystem::Default()), disk{std::move(folder)} {}
  const char* Name() const override { return "FaultyDisk"; }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) override {
    return disk.perform(Operation::Write, [&] {
      disk.names.erase(path);
      return wrap(target()->NewWritableFile(path, options, file, debug), path, *file);
    });
  }
  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options,
                              std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) override {
    return disk.perform(Operation::Read,
                        [&] { return wrap(target()->ReopenWritableFile(path, options, file, debug), path, *file); });
  }
  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<rocksdb::FSSequentialFile>* file, IODebugContext* debug) override {
    IOStatus status = target()->NewSequentialFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<SequentialFile>(std::move(*file), disk);
    return status;
  }
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file, IODebugContext* debug) override {
    IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<RandomAccessFile>(std::move(*file), disk);
    return status;
  }
  IOStatus NewDirectory(const std::string& path, const IOOptions& /*options*/,
                        std::unique_ptr<rocksdb::FSDirectory>* directory, IODebugContext* /*debug*/) override {
    *directory = std::make_unique<Directory>(disk, path);
    return {};
  }
  IOStatus DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) override {
    const std::lock_guard lock(disk.mutex);
    disk.names.erase(path);
    return target()->DeleteFile(path, options, debug);
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    return disk.perform(Operation::Write, [&] {
      if (const auto moved = disk.names.extract(from)) disk.names[to] = moved.mapped();
      return target()->RenameFile(from, to, options, debug);
    });
  }
  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) override {
    return disk.perform(Operation::Write, [&] {
      disk.names[to] = disk.names.at(from);
      return target()->LinkFile(from, to, options, debug);
    });
  }

  Disk disk;

 private:
  IOStatus wrap(IOStatus opened, const std::string& path, std::unique_ptr<rocksdb::FSWritableFile>& file) {
    if (!opened.ok()) return opened;
    std::shared_ptr<Inode>& inode = disk.names[path];
    if (!inode) inode = std::make_shared<Inode>();
    file = std::make_unique<WritableFile>(std::move(file), disk, inode);
    return opened;
  }
};

FaultyDisk::FaultyDisk(const std::string& folder) : layer_(std::make_shared<Layer>(fs::weakly_canonical(folder))) {
  Disk& disk = layer_->disk;
  if (!fs::exists(folder)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(disk.folder)) {
    if (!entry.is_regular_file()) continue;
    disk.names[entry.path()] =
        std::make_shared<Inode>(Inode{read_file(File(entry.path(), O_RDONLY), 1 << 30), entry.file_size()});
  }
  disk.synced_names = disk.names;
}

FaultyDisk::~FaultyDisk() { on_operation({}); }

storage::StoreOptions FaultyDisk::store_options() {
  return {.folder = layer_->disk.folder, .file_system = layer_, .columns = tiny_columns};
}

void FaultyDisk::on_operation(std::function<Fault(Operation)> decide) {
  const std::lock_guard lock(layer_->disk.mutex);
  layer_->disk.decide = std::move(decide);
}

FaultyDisk::Image FaultyDisk::synced_image() const {
  return image_of(layer_->disk, layer_->disk.synced_names, [](const Inode& inode) { return inode.synced; });
}

FaultyDisk::Image FaultyDisk::torn_image(Dice& dice) const {
  return image_of(layer_->disk, layer_->disk.names,
                  [&](const Inode& inode) { return inode.synced + dice.below(inode.bytes.size() - inode.synced + 1); });
}

void FaultyDisk::restore(const Image& image, const std::string& folder) {
  fs::remove_all(folder);
  for (const auto& [name, bytes] : image) {
    const fs::path path = fs::path(folder) / name;
    fs::create_directories(path.parent_path());
    File(path, O_WRONLY | O_CREAT).write(bytes);
  }
}

}  // namespace docfold::testing
